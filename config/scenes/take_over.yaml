# A virtual person stands where a real Pioneer drove, in a corridor in Freiburg. Replay it with
# --take-over 6 --duration 30, and the avoider has to steer round her.
version: 1
entities:
  robot:
    prefab: pioneer_3dx
    reality: real
    children: {laser: {pose: {xyz: [-0.04, 0, 0.3]}}}
  anna: {prefab: person, pose: {xyz: [5, -0.45, 0]}}
clients:
  avoider:
    controller: mr_sim.clients.avoider:Avoider
    params: {goal: [8, -0.8]}
    remap: {scan: mr/scan, odom: mr/odom, cmd_vel: mr/cmd_vel}
expect:
  - {touch: nothing}
  - {clearance: 0.1, from: person}
