version: 1
entities:
  robot:
    class: robot
    colour: [0.75, 0.08, 0.06]
    shape:
    - box: [0.42, 0.27, 0.18]
      pose:
        xyz: [-0.045, 0, 0.14]
    - box: [0.445, 0.38, 0.008]
      pose:
        xyz: [-0.045, 0, 0.233]
      colour: [0.1, 0.1, 0.1]
    - cylinder: {radius: 0.0975, height: 0.047}
      pose:
        xyz: [0, 0.167, 0.0975]
        rpy: [1.5707963267948966, 0, 0]
      colour: [0.1, 0.1, 0.1]
    - cylinder: {radius: 0.0975, height: 0.047}
      pose:
        xyz: [0, -0.167, 0.0975]
        rpy: [1.5707963267948966, 0, 0]
      colour: [0.1, 0.1, 0.1]
    - sphere: {radius: 0.035}
      pose:
        xyz: [-0.21, 0, 0.035]
      colour: [0.1, 0.1, 0.1]
    behaviours:
    - {type: position, when: real, input: odom, output: mr/odom}
    - {type: drive_guard, when: real, input: mr/cmd_vel, output: cmd_vel}
    - {type: drive, when: virtual, input: mr/cmd_vel, output: mr/odom, max_speed: 1.2, max_turn_rate: 5.2,
      acceleration: 1.0}
    children: {}
    reality: real
  wall:
    shape:
      box: [0.2, 4, 1]
    pose:
      xyz: [1.3, 0, 0.5]
stand_in: ../inputs/guard_room.yaml
clients:
  driver:
    controller: ../inputs/controllers.py:Ahead
    remap: {cmd_vel: mr/cmd_vel}
values: {}
snapshot:
  clock: 1499999999
  world_clock: 1500000000
  elapsed: 1500000000
  seed: 0
  motions: {}
  step_parts:
    robot:drive_guard:
      state: {}
      rng: ['0x8fef9fbbf28262d84b0d2c515d10906b', '0x8ced74b9d268b4a2a378cedc32a76035', '0x0', '0x0']
  message_parts:
    robot:position:
      state: {}
      rng: ['0xb9dab06ce1107bf882ed2d5221e8121', '0x66564ad608f93ffb9019c5336d893b05', '0x0', '0x0']
      due: null
    robot:drive_guard:
      state: {}
      rng: ['0xd42abb1a168ecc8aa2517cc1f982206e', '0x43a49fc288a88fbd0a40a3f45174e99', '0x0', '0x0']
      due: 1500000000
  shared:
    robot:drive_guard: {driving: 3300098774513991744, ghost: null}
  inside: []
  fired: []
  due: []
  lockstep:
    now: 1500000000
    stand_in:
      version: 1
      entities:
        robot:
          class: robot
          colour: [0.75, 0.08, 0.06]
          shape:
          - box: [0.42, 0.27, 0.18]
            pose:
              xyz: [-0.045, 0, 0.14]
          - box: [0.445, 0.38, 0.008]
            pose:
              xyz: [-0.045, 0, 0.233]
            colour: [0.1, 0.1, 0.1]
          - cylinder: {radius: 0.0975, height: 0.047}
            pose:
              xyz: [0, 0.167, 0.0975]
              rpy: [1.5707963267948966, 0, 0]
            colour: [0.1, 0.1, 0.1]
          - cylinder: {radius: 0.0975, height: 0.047}
            pose:
              xyz: [0, -0.167, 0.0975]
              rpy: [1.5707963267948966, 0, 0]
            colour: [0.1, 0.1, 0.1]
          - sphere: {radius: 0.035}
            pose:
              xyz: [-0.21, 0, 0.035]
            colour: [0.1, 0.1, 0.1]
          behaviours:
          - {type: position, when: real, input: odom, output: odom}
          - {type: drive_guard, when: real, input: cmd_vel, output: cmd_vel}
          - {type: drive, when: virtual, input: cmd_vel, output: odom, max_speed: 1.2, max_turn_rate: 5.2,
            acceleration: 1.0}
          children: {}
          pose:
            xyz: [0.6275000000000005, 0.0, 0.0]
            rpy: [0.0, 0.0, 0.0]
      world: {seed: 1}
      values: {}
      snapshot:
        clock: 1499999999
        world_clock: 1500000000
        elapsed: 1500000000
        seed: 1
        motions:
          robot: [0.6275000000000005, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.5, 0.0, 0.0, 0.0, 0.0, 0.0]
        step_parts:
          robot:drive:
            state:
              pending: []
              command: [1.48, 0.5, 0.0, 0.0, 0.0]
              motion: [0.5, 0.0, 0.0, 0.0]
            rng: ['0xaf246f4555a3d3412f7a891e34d539aa', '0x774199a6cbd40a455b1e3ad9d45904f9', '0x0', '0x0']
        message_parts:
          robot:drive:
            state: {}
            rng: ['0x1b40ddcce3c1e57a5592784fd5d74920', '0xc78188aabac6e07a88d39bb26551b2bf', '0x0', '0x0']
            due: 1500000000
        shared: {}
        inside: []
        fired: []
        due: []
    clients:
      driver: {state: null, due: 0}
    poses:
      robot:
      - odom
      - robot
      - - [1340000000, 0.5475000000000004, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
        - [1360000000, 0.5575000000000004, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
        - [1380000000, 0.5675000000000004, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
        - [1400000000, 0.5775000000000005, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
        - [1420000000, 0.5875000000000005, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
        - [1440000000, 0.5975000000000005, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
        - [1460000000, 0.6075000000000005, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
        - [1480000000, 0.6175000000000005, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
