# A hall that people share with two robots that look alike. The guide is real and autonomous, and
# its laser sees the people. The other is virtual, and an operator drives it.
version: 1
room:
  title: The hall
  robots: [telepresence]
  entrances:
    - {xyz: [-5.2, 0.6, 0]}
    - {xyz: [5.2, 0.8, 0], rpy: [0, 0, 3.1416]}
    - {xyz: [0, 3.2, 0], rpy: [0, 0, -1.5708]}
world:
  light: {direction: [0.45, -0.3, -1]}
entities:
  guide:
    prefab: pioneer_3dx
    reality: real
    children: &tower
      mast:
        colour: [0.93, 0.94, 0.96]
        shape:
          - {cylinder: {radius: 0.03, height: 0.9}, pose: {xyz: [-0.1, 0, 0.68]}}
          - {box: [0.06, 0.32, 0.22], pose: {xyz: [-0.08, 0, 1.2]}}
          - {box: [0.01, 0.29, 0.19], pose: {xyz: [-0.048, 0, 1.2]}, colour: [0.08, 0.1, 0.15]}
          - {sphere: &eye {radius: 0.026}, pose: {xyz: [-0.055, 0.06, 1.21]}, colour: &glow [0.4, 0.85, 1]}
          - {sphere: *eye, pose: {xyz: [-0.055, -0.06, 1.21]}, colour: *glow}
      camera:
        pose: {xyz: [0, 0, 1.42], rpy: [-1.5708, 0, -1.5708]}
  telepresence:
    prefab: pioneer_3dx
    with: {topics: telepresence/}
    pose: {xyz: [3.5, -1.2, 0], rpy: [0, 0, 3.1416]}
    children: *tower

  walls:
    colour: [0.93, 0.92, 0.89]
    shape:
      - {box: [14.4, 0.2, 3], pose: {xyz: [0, 4.6, 1.5]}}
      - {box: [14.4, 0.2, 3], pose: {xyz: [0, -4.6, 1.5]}}
      - {box: [0.2, 9, 3], pose: {xyz: [7.1, 0, 1.5]}, colour: [0.25, 0.42, 0.56]}
      - {box: [0.2, 9, 3], pose: {xyz: [-7.1, 0, 1.5]}, colour: [0.8, 0.52, 0.33]}
      - {box: [14, 0.03, 0.1], pose: {xyz: [0, 4.49, 0.05]}, colour: &trim [0.3, 0.33, 0.38]}
      - {box: [14, 0.03, 0.1], pose: {xyz: [0, -4.49, 0.05]}, colour: *trim}
      - {box: [0.03, 1.8, 2.2], pose: {xyz: [6.99, 0, 1.1]}, colour: &wood [0.76, 0.62, 0.45]}
      - {box: [0.03, 1.8, 2.2], pose: {xyz: [-6.99, 0, 1.1]}, colour: *trim}
  bay:
    repeat: 4
    pose: {xyz: [$(3.4 * index - 5.1), 0, 0]}
    colour: [0.97, 0.97, 0.96]
    shape:
      - {box: [0.25, 9, 0.25], pose: {xyz: [0, 0, 3.1]}, colour: *wood}
      - {box: &post [0.3, 0.2, 3], pose: {xyz: [0, 4.4, 1.5]}}
      - {box: *post, pose: {xyz: [0, -4.4, 1.5]}}
  window:
    repeat: 3
    pose: {xyz: [$(3.4 * index - 3.4), 0, 1.75]}
    colour: [0.72, 0.86, 0.98]
    shape:
      - {box: &frame [2.3, 0.02, 1.5], pose: {xyz: [0, 4.5, 0]}, colour: *trim}
      - {box: &pane [2.2, 0.04, 1.4], pose: {xyz: [0, 4.5, 0]}}
      - {box: *frame, pose: {xyz: [0, -4.5, 0]}, colour: *trim}
      - {box: *pane, pose: {xyz: [0, -4.5, 0]}}
  table:
    prefab: table
    repeat: 2
    pose: {xyz: [$(6.8 * index - 3.4), 3.6, 0]}
  bench:
    repeat: 3
    pose: {xyz: [$(3.4 * index - 3.4), -4.1, 0]}
    shape:
      - {box: [1.9, 0.4, 0.38], pose: {xyz: [0, 0, 0.19]}, colour: *trim}
      - {box: [2.0, 0.5, 0.07], pose: {xyz: [0, 0, 0.415]}, colour: *wood}
  plant:
    repeat: 4
    pose: {xyz: [$(12.4 * (index // 2) - 6.2), $(7.2 * (index % 2) - 3.6), 0]}
    colour: [0.3, 0.52, 0.3]
    shape:
      - {cylinder: {radius: 0.28, height: 0.55}, pose: {xyz: [0, 0, 0.275]}, colour: [0.95, 0.94, 0.92]}
      - {capsule: {radius: 0.36, height: 0.5}, pose: {xyz: [0, 0, 1.12]}}

# These run only in `sim`, in `demo`, and when the stand-in is asked for.
stand_in: stand_ins/empty_floor.yaml
clients:
  rounds:
    controller: mr_sim.clients.rounds:Rounds
    params: {waypoints: [[3.5, 1.4], [-3.5, 1.8], [-3.5, -2.6], [0, 0]]}
    remap: {scan: mr/scan, odom: mr/odom, cmd_vel: mr/cmd_vel}
