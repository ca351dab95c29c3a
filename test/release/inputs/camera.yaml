version: 1
entities:
  camera:
    pose: {xyz: [0, 0, 0.5]}
    behaviours:
      - {type: camera, output: image, truth: truth, rate: 2, lens: {width: 64, height: 48, fov: 1.0}}
  crate: {class: crate, id: 7, shape: {box: [1, 1, 1]}, pose: {xyz: [0, 0, 5.5]}}
