version: 1
parameters: {distance: 3.0}
entities:
  rover:
    class: robot
    shape: {box: [0.4, 0.4, 0.2], pose: {xyz: [0, 0, 0.15]}}
    behaviours: [{type: route, points: [[0, 0], [2, 0]], speed: 0.5}]
    children:
      laser:
        pose: {xyz: [0, 0, 0.5]}
        behaviours:
          - {type: laser, output: scan, rate: 5, beams: 3, angle_min: -0.5, angle_max: 0.5}
  post: {prefab: ./post.yaml, with: {radius: 0.25}, pose: {xyz: [$distance, 0, 0]}}
expect:
  - {touch: nothing}
  - {max_speed: 0.6}
