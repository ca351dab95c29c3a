version: 1
world: {seed: 5}
entities:
  shoppers:
    behaviours: [{type: crowd, area: [[0, 0], [8, 6]]}]
    children:
      adult: {class: person, shape: {cylinder: {radius: 0.2, height: 1.7}}, repeat: 3}
