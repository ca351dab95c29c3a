version: 1
entities:
  robot: {prefab: pioneer_3dx, reality: real, with: {laser: false}}
  wall: {shape: {box: [0.2, 4, 1]}, pose: {xyz: [1.3, 0, 0.5]}}
stand_in: guard_room.yaml
clients:
  driver: {controller: "controllers.py:Ahead", remap: {cmd_vel: mr/cmd_vel}}
