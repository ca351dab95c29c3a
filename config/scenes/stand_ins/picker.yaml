# Stands in for a real gantry and its two ros2_control controllers. It has no cube and no wall.
version: 1
world:
  frame: frame
entities:
  arm:
    shape: {urdf: {file: ../../models/picker.urdf, joints: {z: -0.2, jaw: 0.04}}}
    behaviours:
      - type: actuator_array
        name: gantry
        joints: [x, y, z]
        output: joint_states
        action_input: arm_controller/follow_joint_trajectory
        delay: 0.02
      - type: actuator_array
        name: hand
        joints: [jaw]
        output: joint_states
        action_type: GripperCommand
        action_input: gripper_controller/gripper_cmd
