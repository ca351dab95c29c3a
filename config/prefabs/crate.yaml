# A box, which stands on its origin.
version: 1
parameters: {length: 0.6, width: 0.4, height: 0.4}
entity:
  class: crate
  colour: [0.68, 0.5, 0.3]
  shape: {box: [$length, $width, $height], pose: {xyz: [0, 0, $(height / 2)]}}
