# A door in its frame, along x as a wall is. Its origin is on the floor, in the middle of the
# doorway. The leaf is hinged at -x, and a positive angle opens it towards +y.
version: 1
parameters:
  width: 0.9
  height: 2.0
  angle: 0.0        # radians that it stands open at first
  swing: 0.0        # radians that it then turns by
  at: 0.0           # seconds, when it does
  speed: 1.0        # radians per second
entity:
  class: door
  colour: [0.92, 0.91, 0.88]
  shape:
    - {box: &jamb [0.06, 0.12, $height], pose: {xyz: [$(width / 2 + 0.03), 0, $(height / 2)]}}
    - {box: *jamb, pose: {xyz: [$(-width / 2 - 0.03), 0, $(height / 2)]}}
    - {box: [$(width + 0.12), 0.12, 0.06], pose: {xyz: [0, 0, $(height + 0.03)]}}
  children:
    leaf:
      pose: {xyz: [$(0.025 - width / 2), 0, 0], rpy: [0, 0, $angle]}
      colour: [0.6, 0.42, 0.26]
      shape:
        - cylinder: {radius: 0.02, height: $(height - 0.02)}
          pose: {xyz: [0, 0, $(height / 2)]}
        - box: [$(width - 0.03), 0.04, $(height - 0.02)]
          pose: {xyz: [$(width / 2 - 0.015), 0, $(height / 2)]}
        - box: [0.12, 0.14, 0.02]
          pose: {xyz: [$(width - 0.15), 0, $(height / 2)]}
          colour: [0.7, 0.7, 0.72]
      behaviours:
        - {type: hinge, when: virtual, angle: $swing, delay: $at, speed: $speed}
