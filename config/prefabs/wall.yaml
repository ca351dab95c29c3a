# A wall along x. Its origin is on the ground, under its middle.
version: 1
parameters: {length: 4.0, height: 2.0, thickness: 0.1}
entity:
  class: wall
  colour: [0.82, 0.8, 0.75]
  shape: {box: [$length, $thickness, $height], pose: {xyz: [0, 0, $(height / 2)]}}
