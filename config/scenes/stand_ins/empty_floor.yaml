# Stands in for a real Pioneer on a bare floor, whose own laser sees nothing but distant walls.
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
        delay: 0.05
        drift: 0.002
    children:
      laser:
        pose: {xyz: [0.15, 0, 0.3]}
        behaviours:
          - {type: laser, output: scan, frame: laser, model: sick_lms200}
  walls:
    shape:
      - {box: [18, 0.1, 1], pose: {xyz: [0, 6, 0.5]}}
      - {box: [18, 0.1, 1], pose: {xyz: [0, -6, 0.5]}}
      - {box: [0.1, 12, 1], pose: {xyz: [9, 0, 0.5]}}
      - {box: [0.1, 12, 1], pose: {xyz: [-9, 0, 0.5]}}
