# A hatchback, which faces along x. The origin is on the ground, under its middle. At its default
# height it is 4.2 m long and 1.8 m wide. With a seed, its paint is drawn unless `colour` is given.
version: 1
parameters:
  height: 1.45
  seed: null
entity:
  class: car
  colour: [0.6, 0.1, 0.1]
  shape:
    - box: [$(height * 2.86), $(height * 1.22), $(height * 0.52)]
      pose: {xyz: [0, 0, $(height * 0.39)]}
    - box: [$(height * 1.6), $(height * 1.04), $(height * 0.35)]
      pose: {xyz: [$(-height * 0.38), 0, $(height * 0.825)]}
    - cylinder: &wheel {radius: $(height * 0.22), height: $(height * 0.15)}
      pose: {xyz: [$(height * 0.9), $(height * 0.545), $(height * 0.22)], rpy: &axle [$(pi / 2), 0, 0]}
      colour: &tyre [0.08, 0.08, 0.08]
    - cylinder: *wheel
      pose: {xyz: [$(height * 0.9), $(-height * 0.545), $(height * 0.22)], rpy: *axle}
      colour: *tyre
    - cylinder: *wheel
      pose: {xyz: [$(-height * 0.88), $(height * 0.545), $(height * 0.22)], rpy: *axle}
      colour: *tyre
    - cylinder: *wheel
      pose: {xyz: [$(-height * 0.88), $(-height * 0.545), $(height * 0.22)], rpy: *axle}
      colour: *tyre
    - figure: {kind: car, height: $height, seed: $seed}
