# A tree, which grows from its origin. The radius is its trunk's.
version: 1
parameters: {height: 5.0, radius: 0.15}
entity:
  class: tree
  colour: [0.18, 0.4, 0.16]
  shape:
    - cylinder: {radius: $radius, height: $(height / 2)}
      pose: {xyz: [0, 0, $(height / 4)]}
      colour: [0.35, 0.24, 0.15]
    - {sphere: {radius: $(height * 0.3)}, pose: {xyz: [0, 0, $(height * 0.7)]}}
