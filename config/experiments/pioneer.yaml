# Does the Pioneer get past the cylinders, wherever the second stands and however wide the first is?
version: 1
scenes: ../scenes/pioneer.yaml
duration: 30
seeds: 4
sweep:
  cylinder_1.shape.cylinder.radius: [0.15, 0.35]
set:
  cylinder_2.pose.xyz: [{uniform: [3.4, 4.0]}, {normal: [0.75, 0.15]}, 0.5]
  expect:
    - {touch: nothing}
    - {max_speed: 0.8}
