<?xml version="1.0"?>
<!-- A gantry with a parallel gripper. The palm is at (x, y, 0.5 + z), and each jaw opens 4 cm. -->
<robot name="picker">
  <material name="steel"><color rgba="0.45 0.48 0.52 1"/></material>
  <link name="frame"/>
  <link name="bridge"/>
  <link name="carriage"/>
  <link name="palm">
    <visual>
      <origin xyz="0 0 0.1"/><geometry><box size="0.05 0.1 0.2"/></geometry><material name="steel"/>
    </visual>
  </link>
  <link name="left_finger">
    <visual><geometry><box size="0.02 0.01 0.06"/></geometry><material name="steel"/></visual>
  </link>
  <link name="right_finger">
    <visual><geometry><box size="0.02 0.01 0.06"/></geometry><material name="steel"/></visual>
  </link>
  <joint name="x" type="prismatic">
    <parent link="frame"/><child link="bridge"/><origin xyz="0 0 0.5"/><axis xyz="1 0 0"/>
    <limit lower="-1" upper="1" velocity="1" effort="200"/>
  </joint>
  <joint name="y" type="prismatic">
    <parent link="bridge"/><child link="carriage"/><axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" velocity="1" effort="200"/>
  </joint>
  <joint name="z" type="prismatic">
    <parent link="carriage"/><child link="palm"/><axis xyz="0 0 1"/>
    <limit lower="-0.44" upper="0.2" velocity="1" effort="200"/>
  </joint>
  <joint name="jaw" type="prismatic">
    <parent link="palm"/><child link="left_finger"/><origin xyz="0 0.005 -0.03"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" velocity="0.1" effort="40"/>
  </joint>
  <joint name="other_jaw" type="prismatic">
    <parent link="palm"/><child link="right_finger"/><origin xyz="0 -0.005 -0.03"/><axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.04" velocity="0.1" effort="40"/>
    <mimic joint="jaw"/>
  </joint>
</robot>
