# An iRobot ATRV-Jr: four wheels, skid steered. Its origin is on the ground, under its middle.
# Real or virtual, a client uses mr/cmd_vel, mr/odom, mr/scan, mr/imu, mr/mag and mr/fix.
version: 1
parameters:
  topics: mr/       # what the client's topics begin with
  drivers: ""       # what a real robot's own topics begin with
  laser: true
  imu: false
  compass: false
  gps: false        # needs world.geo
  guard: true       # whether a real robot is held back from virtual bodies
entity:
  class: robot
  colour: [0.75, 0.08, 0.06]
  shape:
    - {box: [0.65, 0.4, 0.36], pose: {xyz: [0, 0, 0.29]}}
    - {box: [0.775, 0.44, 0.05], pose: {xyz: [0, 0, 0.2]}, colour: &black [0.1, 0.1, 0.1]}
    - cylinder: &wheel {radius: 0.16, height: 0.1}
      pose: {xyz: [0.19, 0.26, 0.16], rpy: &axle [$(pi / 2), 0, 0]}
      colour: *black
    - {cylinder: *wheel, pose: {xyz: [0.19, -0.26, 0.16], rpy: *axle}, colour: *black}
    - {cylinder: *wheel, pose: {xyz: [-0.19, 0.26, 0.16], rpy: *axle}, colour: *black}
    - {cylinder: *wheel, pose: {xyz: [-0.19, -0.26, 0.16], rpy: *axle}, colour: *black}
  behaviours:
    - {type: position, when: real, input: $(drivers)odom, output: $(topics)odom}
    - {type: drive_guard, when: real, if: $guard, input: $(topics)cmd_vel, output: $(drivers)cmd_vel}
    - type: drive
      when: virtual
      kind: skid_steer
      input: $(topics)cmd_vel
      output: $(topics)odom
      max_speed: 1.0
      max_turn_rate: 2.1
      acceleration: 1.0
  children:
    laser:
      if: $laser
      pose: {xyz: [0.3, 0, 0.53]}
      shape: {box: [0.15, 0.155, 0.185], pose: {xyz: [-0.05, 0, 0.03]}}
      colour: [0.15, 0.35, 0.7]
      behaviours:
        - {type: laser, model: sick_lms200, input: $(drivers)scan, output: $(topics)scan}
    imu:
      if: $imu
      pose: {xyz: [0, 0, 0.47]}
      behaviours: [{type: imu, input: $(drivers)imu, output: $(topics)imu}]
    compass:
      if: $compass
      pose: {xyz: [-0.1, 0, 0.47]}
      behaviours: [{type: compass, input: $(drivers)mag, output: $(topics)mag}]
    gps:
      if: $gps
      pose: {xyz: [0, 0, 0.55]}
      behaviours: [{type: gps, input: $(drivers)fix, output: $(topics)fix}]
