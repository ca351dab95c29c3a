# Stands in for a real Pioneer in a real room: a separate simulation, with noise, drift and delay,
# that publishes what the robot's drivers would.
version: 1
entities:
  pioneer:
    shape: {box: [0.45, 0.38, 0.24], pose: {xyz: [0, 0, 0.14]}}
    behaviours:
      - type: drive
        input: cmd_vel
        output: odom
        frame: base_link
        max_speed: 1.2
        acceleration: 1.0
        turn_acceleration: 4.0
        delay: 0.05
        drift: 0.002
    children:
      laser:
        pose: {xyz: [0.15, 0, 0.3]}
        behaviours:
          - {type: laser, output: scan, frame: laser, model: sick_lms200}
  walls:
    shape:
      - {box: [9.2, 0.1, 1], pose: {xyz: [3.5, 2.05, 0.5]}}
      - {box: [9.2, 0.1, 1], pose: {xyz: [3.5, -2.05, 0.5]}}
      - {box: [0.1, 4, 1], pose: {xyz: [-1.05, 0, 0.5]}}
      - {box: [0.1, 4, 1], pose: {xyz: [8.05, 0, 0.5]}}
  cabinet:
    shape: {box: [1.2, 0.5, 1]}
    pose: {xyz: [3.0, -1.75, 0.5]}
  crate:
    shape: {box: [0.5, 0.5, 0.5]}
    pose: {xyz: [6.6, 1.5, 0.25], rpy: [0, 0, 0.4]}
