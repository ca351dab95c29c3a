# A Euro pallet, 0.144 m high, whose forks go in along x. Its origin is under its middle.
version: 1
parameters: {length: 1.2, width: 0.8}
entity:
  class: pallet
  colour: [0.78, 0.64, 0.42]
  shape:
    - {box: [$length, $width, 0.044], pose: {xyz: [0, 0, 0.122]}}
    - {box: &runner [$length, 0.1, 0.022], pose: {xyz: [0, $(width / 2 - 0.05), 0.011]}}
    - {box: *runner, pose: {xyz: [0, $(0.05 - width / 2), 0.011]}}
    - {box: [$length, 0.145, 0.022], pose: {xyz: [0, 0, 0.011]}}
    - box: &outer [0.145, 0.1, 0.078]
      pose: {xyz: [$(length / 2 - 0.0725), $(width / 2 - 0.05), 0.061]}
    - {box: *outer, pose: {xyz: [0, $(width / 2 - 0.05), 0.061]}}
    - {box: *outer, pose: {xyz: [$(0.0725 - length / 2), $(width / 2 - 0.05), 0.061]}}
    - {box: *outer, pose: {xyz: [$(length / 2 - 0.0725), $(0.05 - width / 2), 0.061]}}
    - {box: *outer, pose: {xyz: [0, $(0.05 - width / 2), 0.061]}}
    - {box: *outer, pose: {xyz: [$(0.0725 - length / 2), $(0.05 - width / 2), 0.061]}}
    - {box: &inner [0.145, 0.145, 0.078], pose: {xyz: [$(length / 2 - 0.0725), 0, 0.061]}}
    - {box: *inner, pose: {xyz: [0, 0, 0.061]}}
    - {box: *inner, pose: {xyz: [$(0.0725 - length / 2), 0, 0.061]}}
