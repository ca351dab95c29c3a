# A real Pioneer with a SICK laser, and three virtual cylinders in its way.
# The robot's drivers publish odom and scan. A client reads mr/scan in place of scan, and sends
# mr/cmd_vel in place of cmd_vel.
version: 1
world:
  frame: odom
entities:
  pioneer:
    reality: real
    shape: {box: [0.45, 0.38, 0.24], pose: {xyz: [0, 0, 0.14]}}
    behaviours:
      - {type: position, input: odom}
      - {type: drive_guard, input: mr/cmd_vel, output: cmd_vel, latency: 0.1, deceleration: 0.8}
    children:
      laser:
        pose: {xyz: [0.15, 0, 0.3]}   # Leave it out to look the scan's frame up in tf.
        behaviours:
          - {type: laser, input: scan, output: mr/scan, model: sick_lms200}
  cylinder_1:
    shape: &cylinder {cylinder: {radius: 0.25, height: 1.0}}
    pose: {xyz: [1.9, -0.15, 0.5]}
    colour: &orange [0.87, 0.42, 0.13]
  cylinder_2:
    shape: *cylinder
    pose: {xyz: [3.7, 0.75, 0.5]}
    colour: *orange
  cylinder_3:
    shape: *cylinder
    pose: {xyz: [5.4, -0.35, 0.5]}
    colour: *orange

# These run only in `sim`, in `demo`, and when the stand-in is asked for.
stand_in: stand_ins/pioneer_room.yaml
clients:
  avoider:
    controller: mr_sim.clients.avoider:Avoider
    params: {goal: [7.0, 0.0]}
    remap: {scan: mr/scan, cmd_vel: mr/cmd_vel}
