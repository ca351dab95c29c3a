# A plain rclpy node drives a virtual Pioneer towards a wall, and must stop short of it.
version: 1
entities:
  robot: {prefab: pioneer_3dx}
  wall: {prefab: wall, pose: {xyz: [4, 0, 0], rpy: [0, 0, 1.5708]}}
clients:
  stopper:
    command: [python3, ../nodes/stopper.py]
    params: {speed: 0.5, distance: 0.8}
    remap: {scan: mr/scan, cmd_vel: mr/cmd_vel}
    answers: {mr/scan: mr/cmd_vel}
expect:
  - {clearance: 0.3}
