# A pane along x, which a laser nearly always misses. Its origin is under its middle.
version: 1
parameters: {length: 2.0, height: 2.0}
entity:
  class: glass
  colour: [0.7, 0.85, 0.9, 0.25]
  reflectivity: 0.003
  shape: {box: [$length, 0.01, $height], pose: {xyz: [0, 0, $(height / 2)]}}
