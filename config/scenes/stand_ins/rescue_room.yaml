# Stands in for a real Pioneer with a laser and an RGB-D camera, in a room with a partition.
version: 1
world:
  ground: false
  light: {direction: [0.5, -0.35, -0.8], ambient: 0.5}
entities:
  pioneer:
    shape: {box: [0.45, 0.38, 0.24], pose: {xyz: [0, 0, 0.14]}}
    behaviours:
      - type: drive
        input: cmd_vel
        output: odom
        frame: base_link
        acceleration: 1.0
        turn_acceleration: 4.0
        delay: 0.05
        drift: 0.002
    children:
      laser:
        pose: {xyz: [0.15, 0, 0.3]}
        behaviours:
          - {type: laser, output: scan, frame: laser, model: sick_lms200, rate: 20}
      camera:
        pose: {xyz: [0.15, 0, 0.7], rpy: [-1.72, 0, -1.5708]}
        behaviours:
          - {type: depth, output: depth/image, frame: camera, encoding: 16UC1, rate: 5, lens: {fov: 1.3}}
          - {type: camera, output: camera/image, frame: camera, rate: 5, lens: {fov: 1.3}}
  floor:
    shape: {box: [9.2, 4.2, 0.1], pose: {xyz: [3.5, 0, -0.051]}}
    texture: ../../textures/tiles.png
  walls:
    shape:
      - {box: [9.2, 0.1, 3], pose: {xyz: [3.5, 2.05, 1.5]}}
      - {box: [9.2, 0.1, 3], pose: {xyz: [3.5, -2.05, 1.5]}}
      - {box: [0.1, 4, 3], pose: {xyz: [-1.05, 0, 1.5]}}
      - {box: [0.1, 4, 3], pose: {xyz: [8.05, 0, 1.5]}}
    colour: [0.85, 0.92, 1.0]
  partition:
    shape: {box: [0.12, 2.0, 1.6]}
    pose: {xyz: [4.0, -1.0, 0.8]}
    colour: [0.45, 0.55, 0.68]
  crate:
    shape: {box: [0.45, 0.45, 0.45]}
    pose: {xyz: [6.35, 0.55, 0.225], rpy: [0, 0, 0.4]}
    colour: [0.72, 0.55, 0.33]
