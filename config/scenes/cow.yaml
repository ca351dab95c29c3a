# A real aircraft follows a virtual cow by its camera, while a virtual wind pushes it about.
version: 1
world:
  rate: 25
entities:
  aircraft:
    prefab: aircraft
    reality: real
    with: {guard: false}
    behaviours:
      - {type: wind_drift, input: mr/cmd_vel, output: cmd_vel, windage: 0.2, max_drift: 2.0}
    children:
      camera:
        pose: {rpy: [3.14159, 0, -1.5708]}   # It looks down, and the picture's top is ahead.
        behaviours:
          - {type: camera, input: camera/image_raw, output: mr/camera/image_raw, truth: mr/truth}
  cow:
    prefab: cow
    behaviours:
      - {type: route, points: [[1.5, 0.3], [5, 0], [9, 2], [11, 5.5], [15, 6.5]], speed: 0}
  breeze:
    behaviours:
      - {type: wind, velocity: [-2, -4, 0], gust: 1.5}
  overhead:
    zone: true
    shape: {box: [2, 8, 20]}
    pose: {xyz: [1.8, 0, 10]}
triggers:   # The cow stands still until the aircraft comes over it.
  - when: {entity: aircraft, enters: overhead}
    do: [{set: {cow.behaviours.route.speed: 1.1}}]

# These run only in `sim`, in `demo`, and when the stand-in is asked for.
stand_in: stand_ins/aircraft_pasture.yaml
clients:
  follower:
    controller: mr_sim.clients.follower:Follower
    params: {fov: 1.2, height: 8.0}
    remap: {image: mr/camera/image_raw, cmd_vel: mr/cmd_vel}
