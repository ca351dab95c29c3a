# A traffic cone, which stands on its origin.
version: 1
parameters: {height: 0.7}
entity:
  class: cone
  colour: [0.95, 0.35, 0.05]
  reflectivity: 0.9
  shape:
    - {cone: {radius: $(height * 0.2), height: $height}, pose: {xyz: [0, 0, $(height / 2)]}}
    - box: [$(height * 0.52), $(height * 0.52), $(height * 0.04)]
      pose: {xyz: [0, 0, $(height * 0.02)]}
