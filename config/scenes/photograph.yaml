# A small child walks behind a real motorcycle. The photograph and its depths are from the Middlebury
# 2014 stereo data (Scharstein and others), and the camera's pose is fitted to their floor.
version: 1
world:
  light: {direction: [0.6, -0.35, -0.7], intensity: 0.6, ambient: 0.5}
entities:
  camera:
    reality: real
    pose: {xyz: [0, 0, 1.053], rpy: [-1.8198, -0.0165, -1.5666]}
    behaviours:
      - type: camera
        input: camera/image_raw
        depth: camera/depth
        output: mr/camera/image_raw
        truth: mr/camera/truth
        ids: mr/camera/ids
        lens: {width: 741, height: 500, fx: 994.978, cx: 311.193, cy: 254.877}
        match: true
        shadows: true
  child:
    prefab: person
    with: {height: 0.98, seed: 3, sex: female, top: t_shirt, bottom: trousers, hairstyle: ponytail}
    colour: [0.85, 0.68, 0.15]
    behaviours:
      - type: route
        speed: 0.55
        points: [[2.7, 0.72], [2.95, 0.2], [2.95, -0.7], [2.7, -1.25]]
