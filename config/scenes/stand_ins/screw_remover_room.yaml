# Stands in for a real arm under a bare ceiling: a separate simulation, with noise and delay,
# that publishes what the arm's drivers would. It has no beam and no screws.
version: 1
world:
  frame: pedestal
entities:
  arm:
    shape:
      urdf:
        file: ../../models/screw_remover.urdf
        joints: {shoulder: 1.5, elbow: -1.6, wrist: 0.1}
    behaviours:
      - type: actuator_array
        output: joint_states
        command_input: joint_trajectory
        rate: 100
        delay: 0.02
    children:
      laser:
        pose: {xyz: [0.3, -0.35, 0.45], rpy: [1.5707963, 0, 0]}
        behaviours:
          - type: laser
            output: scan
            frame: laser
            beams: 541
            angle_min: 0.7854
            angle_max: 2.3562
            noise: 0.003
      sensor:
        link: flange
        behaviours:
          - {type: force_torque, output: wrench, frame: flange, noise: 0.15, torque_noise: 0.01}
  ceiling:
    shape: {box: [4, 4, 0.1]}
    pose: {xyz: [0, 0, 1.65]}
