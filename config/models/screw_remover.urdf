<?xml version="1.0"?>
<!-- A four-axis arm on a pedestal, with a spindle beyond its flange. At rest it points up. -->
<robot name="screw_remover">
  <material name="steel"><color rgba="0.45 0.48 0.52 1"/></material>
  <material name="paint"><color rgba="0.17 0.42 0.69 1"/></material>

  <link name="pedestal">
    <visual>
      <origin xyz="0 0 0.2"/>
      <geometry><cylinder radius="0.1" length="0.4"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="waist" type="revolute">
    <parent link="pedestal"/><child link="turret"/>
    <origin xyz="0 0 0.4"/><axis xyz="0 0 1"/>
    <limit lower="-3.0" upper="3.0" velocity="2" effort="200"/>
  </joint>
  <link name="turret">
    <visual>
      <origin xyz="0 0 0.07"/>
      <geometry><cylinder radius="0.07" length="0.14"/></geometry>
      <material name="paint"/>
    </visual>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="turret"/><child link="upper_arm"/>
    <origin xyz="0 0 0.1"/><axis xyz="0 1 0"/>
    <limit lower="-2.0" upper="2.0" velocity="2" effort="200"/>
  </joint>
  <link name="upper_arm">
    <visual>
      <origin xyz="0 0 0.225"/>
      <geometry><box size="0.07 0.07 0.45"/></geometry>
      <material name="paint"/>
    </visual>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/>
    <origin xyz="0 0 0.45"/><axis xyz="0 1 0"/>
    <limit lower="-2.5" upper="2.5" velocity="2" effort="100"/>
  </joint>
  <link name="forearm">
    <visual>
      <origin xyz="0 0 0.225"/>
      <geometry><box size="0.05 0.05 0.45"/></geometry>
      <material name="paint"/>
    </visual>
  </link>

  <joint name="wrist" type="revolute">
    <parent link="forearm"/><child link="hand"/>
    <origin xyz="0 0 0.45"/><axis xyz="0 1 0"/>
    <limit lower="-2.5" upper="2.5" velocity="3" effort="30"/>
  </joint>
  <link name="hand">
    <visual>
      <origin xyz="0 0 0.04"/>
      <geometry><cylinder radius="0.035" length="0.08"/></geometry>
      <material name="steel"/>
    </visual>
  </link>

  <joint name="hand_to_flange" type="fixed">
    <parent link="hand"/><child link="flange"/>
    <origin xyz="0 0 0.08"/>
  </joint>
  <link name="flange"/>

  <joint name="spindle" type="continuous">
    <parent link="flange"/><child link="chuck"/>
    <axis xyz="0 0 1"/>
    <limit velocity="30" effort="5"/>
  </joint>
  <link name="chuck">
    <visual>
      <origin xyz="0 0 0.02"/>
      <geometry><cylinder radius="0.012" length="0.04"/></geometry>
      <material name="steel"/>
    </visual>
  </link>
</robot>
