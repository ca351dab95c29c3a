# A real gantry picks up a virtual cube, and must carry it over a virtual wall.
# A client sends goals to each controller's mr/ action, as MoveIt would.
version: 1
world:
  frame: frame
entities:
  arm:
    reality: real
    shape: {urdf: {file: ../models/picker.urdf}}
    behaviours:
      - type: actuator_array
        name: gantry
        input: joint_states
        joints: [x, y, z]
        action_input: arm_controller/mr/follow_joint_trajectory
        action_output: arm_controller/follow_joint_trajectory
      - type: actuator_array
        name: hand
        input: joint_states
        joints: [jaw]
        gripper: [jaw]
        action_type: GripperCommand
        action_input: gripper_controller/mr/gripper_cmd
        action_output: gripper_controller/gripper_cmd
        allow_stalling: true
  cube:
    shape: {box: [0.05, 0.05, 0.05]}
    pose: {xyz: [0, 0, 0.025]}
    colour: [0.87, 0.42, 0.13]
    mass: 0.1
  wall:
    shape: {box: [0.04, 0.6, 0.25]}
    pose: {xyz: [0.3, 0, 0.125]}

stand_in: stand_ins/picker.yaml
clients:   # This one speaks to the actions only in `sim` and the demo. Live, use an action client.
  picker: {controller: mr_sim.examples.pick_and_place:Picker}
