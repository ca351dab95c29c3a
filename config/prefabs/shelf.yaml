# Open shelving with four boards, which faces along x. Its origin is under its middle.
version: 1
parameters: {width: 1.2, depth: 0.5, height: 1.8}
entity:
  class: shelf
  colour: [0.25, 0.35, 0.55]
  shape:
    - box: &upright [0.04, 0.04, $height]
      pose: {xyz: [$(depth / 2 - 0.02), $(width / 2 - 0.02), $(height / 2)]}
    - {box: *upright, pose: {xyz: [$(depth / 2 - 0.02), $(0.02 - width / 2), $(height / 2)]}}
    - {box: *upright, pose: {xyz: [$(0.02 - depth / 2), $(width / 2 - 0.02), $(height / 2)]}}
    - {box: *upright, pose: {xyz: [$(0.02 - depth / 2), $(0.02 - width / 2), $(height / 2)]}}
    - box: &board [$(depth - 0.01), $(width - 0.01), 0.03]
      pose: {xyz: [0, 0, $(height * 0.08)]}
      colour: &grey [0.75, 0.76, 0.78]
    - {box: *board, pose: {xyz: [0, 0, $(height * 0.38)]}, colour: *grey}
    - {box: *board, pose: {xyz: [0, 0, $(height * 0.68)]}, colour: *grey}
    - {box: *board, pose: {xyz: [0, 0, $(height * 0.98 - 0.015)]}, colour: *grey}
