version: 1
entities:
  arm:
    shape: {urdf: ../inputs/arm.urdf}
    behaviours:
    - {type: actuator_array, output: joint_states, command_input: joint_trajectory}
clients:
  turner: {controller: '../inputs/controllers.py:Turn'}
values: {}
snapshot:
  clock: 999999999
  world_clock: 1000000000
  elapsed: 1000000000
  seed: 0
  motions:
    arm.beam: [0.0, 0.0, 0.5, 0.0, 0.0, 0.24740395925452294, 0.9689124217106447, 0.0, 0.0, 0.0, 0.0, 0.0,
      0.5000000000000004]
  step_parts:
    arm:actuator_array:
      state:
        positions: {waist: 0.5}
        pending: []
        plans:
        - - [waist]
          - [0.0, 2.0]
          - - [0.0]
            - [1.0]
      rng: ['0x6df541c819442fe0b12ed80905aa4766', '0x64c4adbf1668f115cd6143555aadb41f', '0x0', '0x0']
  message_parts:
    arm:actuator_array:
      state: {}
      rng: ['0x58e06f324e9eb5d700c5f72c97761f63', '0x8786ecc117eb1165b82e78f8b8ac8937', '0x0', '0x0']
      due: 1000000000
  shared:
    arm:actuator_array:
      carries: null
      ghosts: null
      positions: {waist: 0.5}
      speeds: {waist: 0.5000000000000004}
      time: 1.0
  inside: []
  fired: []
  due: []
  lockstep:
    now: 1000000000
    stand_in: null
    clients:
      turner:
        state: {sent: true}
        due: 0
    poses: {}
