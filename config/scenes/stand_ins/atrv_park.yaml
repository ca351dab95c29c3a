# Stands in for a real ATRV-Jr among real trees: a separate simulation, with slip, noise, drift and
# delay, that publishes what the robot's drivers would.
version: 1
world:
  rate: 20
  geo: {latitude: 28.05711, longitude: -82.4146, altitude: 10}
entities:
  atrv:
    shape: {box: [0.775, 0.62, 0.47], pose: {xyz: [0, 0, 0.235]}}
    behaviours:
      - type: drive
        kind: skid_steer
        input: cmd_vel
        output: odom
        frame: base_link
        rate: 20
        max_speed: 1.0
        acceleration: 1.0
        turn_acceleration: 4.0
        delay: 0.05
        drift: 0.001
      - {type: gps, output: fix, noise: 0.15, drift: 0.15}
      - {type: compass, output: mag, rate: 10, noise: 2.0e-7}
    children:
      laser:
        pose: {xyz: [0.3, 0, 0.53]}
        behaviours:
          - {type: laser, output: scan, frame: laser, model: sick_lms200}
  tree_1: {prefab: tree, pose: {xyz: [13, 2, 0]}}
  tree_2: {prefab: tree, pose: {xyz: [13, 5, 0]}}
  tree_3: {prefab: tree, pose: {xyz: [1.5, -2, 0]}}
