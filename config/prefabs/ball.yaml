# A ball that rolls and bounces. At first it rests on its origin.
version: 1
parameters: {radius: 0.11}
entity:
  class: ball
  colour: [0.95, 0.55, 0.1]
  mass: 0.43
  restitution: 0.6
  shape: {sphere: {radius: $radius}, pose: {xyz: [0, 0, $radius]}}
