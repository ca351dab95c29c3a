# A Pioneer 3-DX with a SICK LMS200. Its origin is on the floor, between the drive wheels.
# Real or virtual, a client uses mr/cmd_vel, mr/odom and mr/scan.
version: 1
parameters:
  topics: mr/       # what the client's topics begin with
  drivers: ""       # what a real robot's own topics begin with
  laser: true
  guard: true       # whether a real robot is held back from virtual bodies
entity:
  class: robot
  colour: [0.75, 0.08, 0.06]
  shape:
    - {box: [0.42, 0.27, 0.18], pose: {xyz: [-0.045, 0, 0.14]}}
    - {box: [0.445, 0.38, 0.008], pose: {xyz: [-0.045, 0, 0.233]}, colour: &black [0.1, 0.1, 0.1]}
    - cylinder: &wheel {radius: 0.0975, height: 0.047}
      pose: {xyz: [0, 0.167, 0.0975], rpy: [$(pi / 2), 0, 0]}
      colour: *black
    - {cylinder: *wheel, pose: {xyz: [0, -0.167, 0.0975], rpy: [$(pi / 2), 0, 0]}, colour: *black}
    - {sphere: {radius: 0.035}, pose: {xyz: [-0.21, 0, 0.035]}, colour: *black}
  behaviours:
    - {type: position, when: real, input: $(drivers)odom, output: $(topics)odom}
    - {type: drive_guard, when: real, if: $guard, input: $(topics)cmd_vel, output: $(drivers)cmd_vel}
    - type: drive
      when: virtual
      input: $(topics)cmd_vel
      output: $(topics)odom
      max_speed: 1.2
      max_turn_rate: 5.2
      acceleration: 1.0
  children:
    laser:
      if: $laser
      pose: {xyz: [0.15, 0, 0.3]}
      shape: {box: [0.15, 0.155, 0.185], pose: {xyz: [-0.05, 0, 0.03]}}
      colour: [0.15, 0.35, 0.7]
      behaviours:
        - {type: laser, model: sick_lms200, input: $(drivers)scan, output: $(topics)scan}
