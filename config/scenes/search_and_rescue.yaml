# A real Pioneer with a laser and an RGB-D camera searches a real room for a virtual casualty, among
# virtual drums and rubble. A client reads mr/scan and mr/camera/image in place of the drivers' own.
version: 1
world:
  light: {direction: [0.5, -0.35, -0.8], ambient: 0.5}
entities:
  pioneer:
    reality: real
    shape: {box: [0.45, 0.38, 0.24], pose: {xyz: [0, 0, 0.14]}}
    behaviours:
      - {type: position, input: odom}
    children:
      laser:
        pose: {xyz: [0.15, 0, 0.3]}
        behaviours:
          - {type: laser, input: scan, output: mr/scan, model: sick_lms200}
      camera:                         # The optical frame: z looks ahead, and a little down.
        pose: {xyz: [0.15, 0, 0.7], rpy: [-1.72, 0, -1.5708]}
        behaviours:
          - type: camera
            input: camera/image
            depth: depth/image        # The real room hides what is behind it, with no proxies.
            output: mr/camera/image
  casualty:
    class: person
    pose: {xyz: [6.6, -1.2, 0], rpy: [0, 0, 2.7]}
    children:
      vest:
        shape: {capsule: {radius: 0.19, height: 0.3}, pose: {xyz: [0, 0, 0.34]}}
        colour: [0.3, 1.0, 0.1]
      head:
        shape: {sphere: {radius: 0.11}, pose: {xyz: [0.03, 0, 0.77]}}
        colour: [0.8, 0.58, 0.45]
      limbs:
        shape:
          - {capsule: {radius: 0.08, height: 0.6}, pose: {xyz: [0.42, 0.12, 0.08], rpy: [0, 1.57, 0.15]}}
          - {capsule: {radius: 0.08, height: 0.6}, pose: {xyz: [0.42, -0.12, 0.08], rpy: [0, 1.57, -0.15]}}
          - {capsule: {radius: 0.05, height: 0.42}, pose: {xyz: [0.03, 0.25, 0.34], rpy: [0.25, -0.2, 0]}}
          - {capsule: {radius: 0.05, height: 0.42}, pose: {xyz: [0.03, -0.25, 0.34], rpy: [-0.25, -0.2, 0]}}
        colour: [0.15, 0.2, 0.4]
  drum_1:
    class: drum
    shape: {cylinder: {radius: 0.25, height: 0.85}}
    texture: ../textures/hazard.png
    pose: {xyz: [2.0, -0.2, 0.425]}
  drum_2:
    class: drum
    shape: {cylinder: {radius: 0.25, height: 0.85}}
    texture: ../textures/hazard.png
    pose: {xyz: [7.1, 0.35, 0.425]}
  rubble:
    class: rubble
    pose: {xyz: [5.3, -1.45, 0]}
    shape:
      - {box: [0.6, 0.5, 0.4], pose: {xyz: [0, 0, 0.2], rpy: [0, 0, 0.5]}}
      - {box: [0.9, 0.3, 0.08], pose: {xyz: [0.1, 0, 0.47], rpy: [0, 0.2, -0.6]}}
    colour: [0.5, 0.42, 0.38]

# These run only in `sim`, in `demo`, and when the stand-in is asked for.
stand_in: stand_ins/rescue_room.yaml
clients:
  searcher:
    controller: mr_sim.clients.searcher:Searcher
    params: {route: [[3.0, 0.9], [4.3, 0.9], [7.0, -0.5]]}
    remap: {scan: mr/scan, image: mr/camera/image, camera_info: mr/camera/camera_info}
