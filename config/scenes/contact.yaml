# A real base pushes a virtual ball and a virtual crate, and is stopped by a virtual wall.
# The robot's driver publishes odom and obeys cmd_vel. A client sends mr/cmd_vel in its place.
version: 1
entities:
  pioneer:
    reality: real
    shape: {box: [0.45, 0.38, 0.24], pose: {xyz: [0, 0, 0.14]}}
    behaviours:
      - {type: position, input: odom}
      - type: drive_guard
        input: mr/cmd_vel
        output: cmd_vel
        kind: differential
        latency: 0.1
        deceleration: 1.0
        turn_deceleration: 4.0
        push_force: 200
      - {type: bumper, output: mr/bumper}
  ball:
    shape: {sphere: {radius: 0.15}}
    pose: {xyz: [0.9, -0.27, 0.15]}
    mass: 0.4
    colour: [0.2, 0.6, 0.3]
    children:
      tag: {behaviours: [{type: surrogate, output: mr/ball/pose, rate: 20}]}   # Publishes its pose.
  crate:
    shape: {box: [0.4, 0.5, 0.35]}
    pose: {xyz: [2.0, 0, 0.175]}
    mass: 18
    colour: [0.75, 0.55, 0.3]
    children:
      tag: {behaviours: [{type: surrogate, output: mr/crate/pose, rate: 20}]}
  wall:
    shape: {box: [3.5, 0.1, 1]}
    pose: {xyz: [1.5, 1.55, 0.5]}
    colour: [0.87, 0.42, 0.13]

# These run only in `sim`, in `demo`, and when the stand-in is asked for.
stand_in: stand_ins/open_floor.yaml
clients:
  courier:
    controller: mr_sim.clients.courier:Courier
    params: {stops: [[2.2, 0], [1.7, 0], [1.9, 2.5], [1.75, 0.6]], backwards: [1, 3]}
    remap: {cmd_vel: mr/cmd_vel}
