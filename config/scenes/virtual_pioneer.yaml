# The other way round: a virtual Pioneer avoids three real cylinders, through their proxies.
version: 1
entities:
  pioneer:
    shape: {box: [0.45, 0.38, 0.24], pose: {xyz: [0, 0, 0.14]}}
    colour: [0.8, 0.1, 0.1]
    behaviours:
      - {type: drive, input: cmd_vel, output: odom, frame: base_link, acceleration: 1.0}
    children:
      laser:
        pose: {xyz: [0.15, 0, 0.3]}
        behaviours:
          - {type: laser, output: scan, frame: laser, model: sick_lms200}
  obstacles:
    reality: real
    children:
      cylinder_1:
        shape: &cylinder {cylinder: {radius: 0.25, height: 1.0}}
        pose: {xyz: [1.9, -0.15, 0.5]}
      cylinder_2: {shape: *cylinder, pose: {xyz: [3.7, 0.75, 0.5]}}
      cylinder_3: {shape: *cylinder, pose: {xyz: [5.4, -0.35, 0.5]}}
clients:
  avoider:
    controller: mr_sim.clients.avoider:Avoider
    params: {goal: [7.0, 0.0]}
