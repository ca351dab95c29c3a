# A real arm with a laser, a force sensor and a screwdriver, under a virtual ceiling beam.
# A client reads mr/scan and mr/wrench, and sends its trajectories to mr/joint_trajectory.
version: 1
world:
  frame: pedestal
entities:
  arm:
    reality: real
    shape: {urdf: {file: ../models/screw_remover.urdf}}
    behaviours:
      - type: actuator_array
        input: joint_states
        command_input: mr/joint_trajectory
        command_output: joint_trajectory
        effectors:
          - {type: speed_limit, joints: [waist, shoulder, elbow, wrist], speed: 1.5}
    children:
      laser:
        pose: {xyz: [0.3, -0.35, 0.45], rpy: [1.5707963, 0, 0]}
        behaviours:
          - {type: laser, input: scan, output: mr/scan, noise: 0.003}
      sensor:
        link: flange
        behaviours:
          - {type: force_torque, input: wrench, output: mr/wrench, stiffness: 4000, max_force: 30}
      bit:
        link: chuck
        pose: {xyz: [0, 0, 0.12]}   # Its origin is its tip.
        shape: {cylinder: {radius: 0.006, height: 0.08}, pose: {xyz: [0, 0, -0.04]}}
  beam:
    shape: {box: [0.08, 1.2, 0.05]}
    pose: {xyz: [0.52, 0, 1.275]}
    colour: [0.87, 0.42, 0.13]
    children:
      screw_1:
        pose: {xyz: [0.002, -0.09, -0.031], rpy: [3.1415927, 0, 0]}
        shape: &screw
          - {cylinder: {radius: 0.008, height: 0.006}, pose: {xyz: [0, 0, -0.003]}}
          - {cylinder: {radius: 0.002, height: 0.008}, pose: {xyz: [0, 0, -0.01]}}
        behaviours: &turned
          - {type: screw, tool: arm.bit, pitch: 0.002, length: 0.008, output: mr/screws}
      screw_2:
        pose: {xyz: [-0.003, -0.015, -0.031], rpy: [3.1415927, 0, 0]}
        shape: *screw
        behaviours: *turned
      screw_3:
        pose: {xyz: [0.001, 0.075, -0.031], rpy: [3.1415927, 0, 0]}
        shape: *screw
        behaviours: *turned

# These run only in `sim`, in `demo`, and when the stand-in is asked for.
stand_in: stand_ins/screw_remover_room.yaml
clients:
  remover:
    controller: mr_sim.clients.screw_remover:ScrewRemover
    params: {start: -0.12, end: 0.11}
    remap: {scan: mr/scan, wrench: mr/wrench, joint_trajectory: mr/joint_trajectory}
