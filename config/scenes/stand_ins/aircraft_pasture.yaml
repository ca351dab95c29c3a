# Stands in for a real aircraft over an empty pasture: a separate simulation, with drift and delay,
# that publishes what the aircraft's drivers would.
version: 1
world:
  rate: 25
  ground: false
entities:
  aircraft:
    pose: {xyz: [0, 0, 8]}
    behaviours:
      - type: drive
        kind: aircraft
        input: cmd_vel
        output: odom
        frame: base_link
        rate: 25
        max_speed: 5.0
        delay: 0.05
        drift: 0.001
    children:
      camera:
        pose: {rpy: [3.14159, 0, -1.5708]}
        behaviours:
          - {type: camera, output: camera/image_raw, rate: 10, lens: {width: 160, height: 120, fov: 1.2}}
  pasture:
    shape: {box: [200, 200, 0.1], pose: {xyz: [0, 0, -0.05]}}
    colour: [0.35, 0.55, 0.25]
  bales:
    colour: [0.85, 0.78, 0.4]
    shape:
      - {cylinder: &bale {radius: 0.7, height: 1.2}, pose: {xyz: [3, 3, 0.6]}}
      - {cylinder: *bale, pose: {xyz: [9, -1, 0.6]}}
      - {cylinder: *bale, pose: {xyz: [7.5, 4.5, 0.6]}}
  trough:
    shape: {box: [0.6, 2.4, 0.5], pose: {xyz: [17.2, 7, 0.25]}}
    colour: [0.45, 0.55, 0.7]
