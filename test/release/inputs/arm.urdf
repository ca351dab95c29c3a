<robot name="arm">
  <link name="base"/>
  <link name="beam">
    <collision><origin xyz="0.25 0 0"/><geometry><box size="0.5 0.05 0.05"/></geometry></collision>
  </link>
  <joint name="waist" type="revolute">
    <parent link="base"/><child link="beam"/><origin xyz="0 0 0.5"/><axis xyz="0 0 1"/>
    <limit lower="-3" upper="3" effort="10" velocity="2"/>
  </joint>
</robot>
