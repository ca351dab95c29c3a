version: 1
entities:
  walker:
    shape:
      box: [1, 1, 1]
    behaviours:
    - type: route
      points:
      - [2, 0]
      - [9, 0]
    - {type: laser, output: scan, noise: 0.01}
    pose:
      xyz: [3.000000000000001, 0.0, 0.0]
      rpy: [0.0, 0.0, 0.0]
  ball:
    shape:
      box: [0.1, 0.1, 0.1]
    mass: 1
    pose:
      xyz: [0.0, 5.0, 85.08033058333334]
      rpy: [0.0, 0.0, 0.0]
triggers:
- when: {time: 0.5}
  delay: 1
  do:
  - set: {values.fired: true}
values: {score: 3}
snapshot:
  clock: 999999999
  world_clock: 1000000000
  elapsed: 1000000000
  seed: 0
  motions:
    ball: [0.0, 5.0, 85.08033058333334, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, -9.806649999999985, 0.0, 0.0, 0.0]
    walker: [3.000000000000001, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0]
  step_parts:
    walker:route:
      state: {distance: 1.0000000000000007}
      rng: ['0x6f5c3d46ab0d6673a5407bc3c006c59d', '0xc64ddf16bd418fc972cf80d76142e1bd', '0x0', '0x0']
  message_parts:
    walker:route:
      state: {}
      rng: ['0x76c66b92c49a9196631f562c3385cf16', '0xf03149f55c2fd68c2f8c0e1cf4682359', '0x0', '0x0']
      due: null
    walker:laser:
      state: {}
      rng: ['0x74419867a45f631bae5b6a49b4dfd407', '0x4de6166478ce61c0bf87ad85fc457d61', '0x0', '0x0']
      due: 1000000000
  shared: {}
  inside: []
  fired: [0]
  due:
  - [1.5, 0]
  lockstep:
    now: 1000000000
    stand_in: null
    clients: {}
    poses: {}
