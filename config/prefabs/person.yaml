# A person, who faces along x. The origin is on the ground, between the feet. The legs swing in a
# walk. Contacts and planar lasers meet the capsules, whose sizes are shares of the height. Cameras
# and 3D lidars see the figure. With a seed, whatever is not given of its looks is drawn.
version: 1
parameters:
  height: 1.75
  trousers: [0.15, 0.17, 0.25]
  skin: [0.76, 0.57, 0.45]
  seed: null
  build: null
  sex: null
  top: null
  bottom: null
  hairstyle: null
  hair: null
entity:
  class: person
  colour: [0.2, 0.45, 0.7]
  shape:
    - capsule: &trunk {radius: $(height * 0.065), height: $(height * 0.22)}
      pose: {xyz: [0, $(height * 0.033), $(height * 0.675)]}
    - {capsule: *trunk, pose: {xyz: [0, $(-height * 0.033), $(height * 0.675)]}}
    - capsule: &arm {radius: $(height * 0.025), height: $(height * 0.33)}
      pose: {xyz: [0, $(height * 0.115), $(height * 0.635)]}
    - {capsule: *arm, pose: {xyz: [0, $(-height * 0.115), $(height * 0.635)]}}
    - capsule: {radius: $(height * 0.053), height: $(height * 0.044)}
      pose: {xyz: [0, 0, $(height * 0.925)]}
      colour: $skin
    - figure:
        kind: person
        height: $height
        seed: $seed
        build: $build
        sex: $sex
        top: $top
        bottom: $bottom
        hairstyle: $hairstyle
        trousers: $trousers
        skin: $skin
        hair: $hair
  children:
    left_leg:
      pose: {xyz: [0, $(height * 0.056), $(height * 0.53)]}
      swing: 0.38
      colour: $trousers
      shape: &leg
        capsule: {radius: $(height * 0.034), height: $(height * 0.462)}
        pose: {xyz: [0, 0, $(-height * 0.265)]}
    right_leg:
      pose: {xyz: [0, $(-height * 0.056), $(height * 0.53)]}
      swing: -0.38
      colour: $trousers
      shape: *leg
