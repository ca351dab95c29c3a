version: 1
parameters: {radius: 0.1}
entity:
  class: post
  shape: {cylinder: {radius: $radius, height: 1.0}, pose: {xyz: [0, 0, 0.5]}}
