version: 1
entities:
  rover:
    class: robot
    shape:
      box: [0.4, 0.4, 0.2]
      pose:
        xyz: [0, 0, 0.15]
    behaviours:
    - type: route
      points:
      - [0, 0]
      - [2, 0]
      speed: 0.5
    children:
      laser:
        pose:
          xyz: [0, 0, 0.5]
        behaviours:
        - {type: laser, output: scan, rate: 5, beams: 3, angle_min: -0.5, angle_max: 0.5}
  post:
    class: post
    shape:
      cylinder: {radius: 0.25, height: 1.0}
      pose:
        xyz: [0, 0, 0.5]
    pose:
      xyz: [3.0, 0, 0]
expect:
- {touch: nothing}
- {max_speed: 0.6}
