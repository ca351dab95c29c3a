# A four-rotor aircraft that hovers. Its origin is under its middle, level with its skids.
# Real or virtual, a client uses mr/cmd_vel, mr/odom, mr/imu and mr/fix.
version: 1
parameters:
  topics: mr/       # what the client's topics begin with
  drivers: ""       # what a real aircraft's own topics begin with
  span: 0.7         # metres between opposite rotors
  imu: false
  gps: false        # needs world.geo
  guard: true       # whether a real aircraft is held back from virtual bodies
entity:
  class: aircraft
  colour: [0.9, 0.9, 0.92]
  shape:
    - {box: [0.24, 0.14, 0.09], pose: {xyz: [0, 0, 0.13]}}
    - {box: [$span, 0.025, 0.02], pose: {xyz: [0, 0, 0.16], rpy: [0, 0, $(pi / 4)]}}
    - {box: [$span, 0.025, 0.02], pose: {xyz: [0, 0, 0.16], rpy: [0, 0, $(-pi / 4)]}}
    - {box: [0.2, 0.01, 0.09], pose: {xyz: [0, 0.065, 0.045]}, colour: &black [0.1, 0.1, 0.1]}
    - {box: [0.2, 0.01, 0.09], pose: {xyz: [0, -0.065, 0.045]}, colour: *black}
    - cylinder: &rotor {radius: $(span * 0.26), height: 0.01}
      pose: {xyz: [$(span * 0.354), $(span * 0.354), 0.175]}
      colour: &orange [0.9, 0.4, 0.1]
    - {cylinder: *rotor, pose: {xyz: [$(span * 0.354), $(-span * 0.354), 0.175]}, colour: *orange}
    - {cylinder: *rotor, pose: {xyz: [$(-span * 0.354), $(span * 0.354), 0.175]}, colour: *black}
    - {cylinder: *rotor, pose: {xyz: [$(-span * 0.354), $(-span * 0.354), 0.175]}, colour: *black}
  behaviours:
    - {type: position, when: real, input: $(drivers)odom, output: $(topics)odom}
    - {type: drive_guard, when: real, if: $guard, input: $(topics)cmd_vel, output: $(drivers)cmd_vel}
    - type: drive
      when: virtual
      kind: aircraft
      input: $(topics)cmd_vel
      output: $(topics)odom
      max_speed: 5.0
      max_climb_rate: 2.0
      max_turn_rate: 1.5
      acceleration: 3.0
  children:
    imu:
      if: $imu
      pose: {xyz: [0, 0, 0.13]}
      behaviours: [{type: imu, input: $(drivers)imu, output: $(topics)imu}]
    gps:
      if: $gps
      pose: {xyz: [0, 0, 0.18]}
      behaviours: [{type: gps, input: $(drivers)fix, output: $(topics)fix}]
