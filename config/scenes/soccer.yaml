# Three virtual camera robots, each with a client of its own, find a ball and share where it is
# under `values` in the world's tree. Only red faces the ball at the start.
version: 1
entities:
  red:
    shape: &body {box: [0.3, 0.36, 0.2], pose: {xyz: [0, 0, 0.12]}}
    pose: {xyz: [-1.8, 0.3, 0], rpy: [0, 0, 0]}
    colour: [0.75, 0.1, 0.35]
    behaviours:
      - {type: drive, input: mr/red/cmd_vel, output: mr/red/odom, rate: 30, acceleration: 2}
    children:
      camera:
        process: cameras
        pose: &mount {xyz: [0.1, 0, 0.4], rpy: [-2.0208, 0, -1.5708]}   # 0.45 rad below level
        behaviours:
          - {type: camera, output: mr/red/image, rate: 30, lens: &lens {width: 320, height: 240, fov: 1.5}}
  green:
    shape: *body
    pose: {xyz: [-2.4, -1.4, 0], rpy: [0, 0, 3.0]}
    colour: [0.1, 0.6, 0.3]
    behaviours:
      - {type: drive, input: mr/green/cmd_vel, output: mr/green/odom, rate: 30, acceleration: 2}
    children:
      camera:
        process: cameras
        pose: *mount
        behaviours:
          - {type: camera, output: mr/green/image, rate: 30, lens: *lens}
  blue:
    shape: *body
    pose: {xyz: [-2.4, 1.6, 0], rpy: [0, 0, 2.4]}
    colour: [0.15, 0.35, 0.8]
    behaviours:
      - {type: drive, input: mr/blue/cmd_vel, output: mr/blue/odom, rate: 30, acceleration: 2}
    children:
      camera:
        process: cameras
        pose: *mount
        behaviours:
          - {type: camera, output: mr/blue/image, rate: 30, lens: *lens}
  ball:
    shape: {sphere: {radius: 0.11}}
    pose: {xyz: [-0.3, 0, 0.11]}
    colour: [0.95, 0.55, 0.1]
    mass: 0.4
    children:
      tracker:   # Tells the demo where the ball truly is. The players do not listen.
        behaviours: [{type: surrogate, output: mr/ball, rate: 20}]
  pitch: {zone: true, shape: {box: [7, 5, 2]}}
  goal: {zone: true, shape: {box: [1, 2.4, 2]}, pose: {xyz: [3, 0, 0]}}
triggers:
  - when: {entity: ball, enters: goal}
    repeat: true
    do: [{emit: goal}, {set: {ball.pose.xyz: [0, -0.6, 0.11]}}]
  - when: {entity: ball, leaves: pitch}
    repeat: true
    do: [{set: {ball.pose.xyz: [0, 0, 0.11]}}]
clients:
  red:
    controller: mr_sim.clients.player:Player
    params: {name: red, goal: [3.2, 0], wing: 0}
    remap: {image: mr/red/image, odom: mr/red/odom, cmd_vel: mr/red/cmd_vel, state: red/state}
  green:
    controller: mr_sim.clients.player:Player
    params: {name: green, goal: [3.2, 0], wing: -1.3}
    remap: {image: mr/green/image, odom: mr/green/odom, cmd_vel: mr/green/cmd_vel, state: green/state}
  blue:
    controller: mr_sim.clients.player:Player
    params: {name: blue, goal: [3.2, 0], wing: 1.3}
    remap: {image: mr/blue/image, odom: mr/blue/odom, cmd_vel: mr/blue/cmd_vel, state: blue/state}
