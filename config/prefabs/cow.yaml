# A cow, which faces along x. The origin is on the ground, under its middle. The legs swing in a
# walk. Sizes are shares of the height of its back. Cameras and 3D lidars see the figure in place of
# the capsules. With a seed, its patches are drawn, and so is its hide unless `colour` is given.
version: 1
parameters:
  height: 1.4
  seed: null
entity:
  class: cow
  colour: &hide [0.45, 0.25, 0.12]
  shape:
    - capsule: {radius: $(height * 0.27), height: $(height * 0.8)}
      pose: {xyz: [0, 0, $(height * 0.73)], rpy: [0, $(pi / 2), 0]}
    - capsule: {radius: $(height * 0.13), height: $(height * 0.25)}
      pose: {xyz: [$(height * 0.66), 0, $(height * 0.87)], rpy: [0, 1.1, 0]}
    - capsule: {radius: $(height * 0.1), height: $(height * 0.19)}
      pose: {xyz: [$(height * 0.9), 0, $(height * 0.9)], rpy: [0, 2.2, 0]}
      colour: [0.93, 0.9, 0.85]
    - capsule: {radius: $(height * 0.028), height: $(height * 0.33)}
      pose: {xyz: [$(height * 0.81), 0, $(height * 1.0)], rpy: [$(pi / 2), 0, 0]}
    - capsule: {radius: $(height * 0.018), height: $(height * 0.45)}
      pose: {xyz: [$(-height * 0.69), 0, $(height * 0.6)], rpy: [0, 0.15, 0]}
    - figure: {kind: cow, height: $height, seed: $seed}
  children:
    front_left_leg:
      pose: {xyz: [$(height * 0.4), $(height * 0.14), $(height * 0.62)]}
      swing: 0.3
      colour: *hide
      shape: &leg
        capsule: {radius: $(height * 0.05), height: $(height * 0.52)}
        pose: {xyz: [0, 0, $(-height * 0.31)]}
    front_right_leg:
      pose: {xyz: [$(height * 0.4), $(-height * 0.14), $(height * 0.62)]}
      swing: -0.3
      colour: *hide
      shape: *leg
    hind_left_leg:
      pose: {xyz: [$(-height * 0.42), $(height * 0.14), $(height * 0.62)]}
      swing: -0.3
      colour: *hide
      shape: *leg
    hind_right_leg:
      pose: {xyz: [$(-height * 0.42), $(-height * 0.14), $(height * 0.62)]}
      swing: 0.3
      colour: *hide
      shape: *leg
