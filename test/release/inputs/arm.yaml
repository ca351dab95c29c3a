version: 1
entities:
  arm:
    shape: {urdf: arm.urdf}
    behaviours: [{type: actuator_array, output: joint_states, command_input: joint_trajectory}]
clients:
  turner: {controller: "controllers.py:Turn"}
