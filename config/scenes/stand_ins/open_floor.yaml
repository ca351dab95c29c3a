# Stands in for a real base on an empty floor. It obeys late, and keeps its last command for ever.
version: 1
entities:
  pioneer:
    behaviours:
      - type: drive
        input: cmd_vel
        output: odom
        frame: base_link
        max_speed: 1.2
        acceleration: 1.0
        turn_acceleration: 4.0
        delay: 0.1
        timeout: 0
        drift: 0.001
