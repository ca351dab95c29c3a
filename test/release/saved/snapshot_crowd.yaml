version: 1
world: {seed: 5}
entities:
  shoppers:
    behaviours:
    - type: crowd
      area:
      - [0, 0]
      - [8, 6]
    children:
      adult_0:
        class: person
        shape:
          cylinder: {radius: 0.2, height: 1.7}
        pose:
          xyz: [6.541090332644947, 2.8686605404926766, 0.0]
          rpy: [0.0, 0.0, 1.6813831129614876]
      adult_1:
        class: person
        shape:
          cylinder: {radius: 0.2, height: 1.7}
        pose:
          xyz: [1.7127211346144926, 2.599849452533312, 0.0]
          rpy: [0.0, 0.0, 1.7524025929620146]
      adult_2:
        class: person
        shape:
          cylinder: {radius: 0.2, height: 1.7}
        pose:
          xyz: [1.3839251036595457, 2.131881647017309, 0.0]
          rpy: [0.0, 0.0, -0.7981712804754942]
values: {}
snapshot:
  clock: 999999999
  world_clock: 1000000000
  elapsed: 1000000000
  seed: 5
  motions:
    shoppers.adult_0: [6.541090332644947, 2.8686605404926766, 0.0, 0.0, 0.0, -0.7451045301140178, -0.6669477034997338,
      -0.11699324226964757, 1.2167297196043012, 0.0, 0.0, 0.0, -0.10519742183268121]
    shoppers.adult_1: [1.7127211346144926, 2.599849452533312, 0.0, 0.0, 0.0, 0.7683129754948426, 0.6400743485613694,
      -0.2600568735357109, 1.1597818640821262, 0.0, 0.0, 0.0, 0.27838804305964526]
    shoppers.adult_2: [1.3839251036595457, 2.131881647017309, 0.0, 0.0, 0.0, -0.38857599852717883, 0.9214166773879263,
      0.9466048314584532, -0.802444682189643, 0.0, 0.0, 0.0, 0.6786373367087384]
  step_parts:
    shoppers:crowd:
      state:
        walkers:
          adult_0:
            velocity: [-0.11699324226964757, 1.2167297196043012]
            gait: [0.4229092745767531, 0.9973718621944814]
            haste: -0.39824895565375673
            aim: 13
            nearest: 3.3902499422558576
            stuck: 0.1
            rest: 0.0
          adult_1:
            velocity: [-0.2600568735357109, 1.1597818640821262]
            gait: [2.7866926151137124, 0.9924651648997633]
            haste: -0.5713821704789022
            aim: 8
            nearest: 3.3123635600896315
            stuck: 0.1
            rest: 0.0
          adult_2:
            velocity: [0.9466048314584532, -0.802444682189643]
            gait: [0.6829589283560807, 0.9559856973030373]
            haste: 0.7693020741609018
            aim: 23
            nearest: 3.218902273639091
            stuck: 0.2
            rest: 0.0
        due: 0
      rng: ['0x6f76e8a77e682b1e38956b3312567638', '0x4b5a2fae346a4d24f41948ab181fe485', '0x1', '0x87cba4ca']
  message_parts:
    shoppers:crowd:
      state: {}
      rng: ['0xe443b6e6079530d07a34464fe12434fa', '0x3be5d2b8eb10717e4e4614aa7719c0ed', '0x0', '0x0']
      due: null
  shared: {}
  inside: []
  fired: []
  due: []
  lockstep:
    now: 1000000000
    stand_in: null
    clients: {}
    poses: {}
