version: 1
scenes: rover.yaml
duration: 1
seeds: [3]
sweep:
  rover.behaviours.route.speed: [0.5, 1.0]
set:
  post.pose.xyz: [{uniform: [3, 4]}, 0, 0]
