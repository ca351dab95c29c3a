# A table, of which a low laser sees only the legs. Its origin is under its middle.
version: 1
parameters: {length: 1.6, width: 0.8, height: 0.74}
entity:
  class: table
  colour: [0.72, 0.58, 0.4]
  shape:
    - {box: [$length, $width, 0.03], pose: {xyz: [0, 0, $(height - 0.015)]}}
    - box: &leg [0.05, 0.05, $(height - 0.03)]
      pose: {xyz: [$(length / 2 - 0.05), $(width / 2 - 0.05), $(height / 2 - 0.015)]}
    - {box: *leg, pose: {xyz: [$(length / 2 - 0.05), $(0.05 - width / 2), $(height / 2 - 0.015)]}}
    - {box: *leg, pose: {xyz: [$(0.05 - length / 2), $(width / 2 - 0.05), $(height / 2 - 0.015)]}}
    - {box: *leg, pose: {xyz: [$(0.05 - length / 2), $(0.05 - width / 2), $(height / 2 - 0.015)]}}
