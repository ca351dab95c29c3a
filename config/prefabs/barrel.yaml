# A steel drum, which stands on its origin.
version: 1
parameters: {radius: 0.29, height: 0.88}
entity:
  class: barrel
  colour: [0.1, 0.3, 0.65]
  shape: {cylinder: {radius: $radius, height: $height}, pose: {xyz: [0, 0, $(height / 2)]}}
