# A small twin-hulled surface boat. Its origin is on the water line, under its middle.
# Real or virtual, a client uses mr/cmd_vel, mr/odom, mr/imu, mr/mag and mr/fix.
version: 1
parameters:
  topics: mr/       # what the client's topics begin with
  drivers: ""       # what a real boat's own topics begin with
  length: 1.8
  imu: false
  compass: false
  gps: false        # needs world.geo
  guard: true       # whether a real boat is held back from virtual bodies
entity:
  class: boat
  colour: [0.95, 0.75, 0.1]
  shape:
    - capsule: &hull {radius: $(length * 0.09), height: $(length * 0.82)}
      pose: {xyz: [0, $(length * 0.22), $(length * 0.03)], rpy: &level [0, $(pi / 2), 0]}
    - {capsule: *hull, pose: {xyz: [0, $(-length * 0.22), $(length * 0.03)], rpy: *level}}
    - box: [$(length * 0.55), $(length * 0.5), $(length * 0.03)]
      pose: {xyz: [0, 0, $(length * 0.13)]}
      colour: [0.3, 0.3, 0.33]
    - box: [$(length * 0.22), $(length * 0.2), $(length * 0.12)]
      pose: {xyz: [$(-length * 0.1), 0, $(length * 0.2)]}
      colour: [0.92, 0.92, 0.92]
  behaviours:
    - {type: position, when: real, input: $(drivers)odom, output: $(topics)odom}
    - {type: drive_guard, when: real, if: $guard, input: $(topics)cmd_vel, output: $(drivers)cmd_vel}
    - type: drive
      when: virtual
      kind: boat
      input: $(topics)cmd_vel
      output: $(topics)odom
      max_speed: 2.0
      max_turn_rate: 0.8
      acceleration: 0.5
  children:
    imu:
      if: $imu
      pose: {xyz: [0, 0, $(length * 0.15)]}
      behaviours: [{type: imu, input: $(drivers)imu, output: $(topics)imu}]
    compass:
      if: $compass
      pose: {xyz: [0, 0, $(length * 0.26)]}
      behaviours: [{type: compass, input: $(drivers)mag, output: $(topics)mag}]
    gps:
      if: $gps
      pose: {xyz: [0, 0, $(length * 0.26)]}
      behaviours: [{type: gps, input: $(drivers)fix, output: $(topics)fix}]
