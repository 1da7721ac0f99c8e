<!-- A sphere that slides and turns. Its slide axes start at the spawn pose, which each reset writes into the model.
     Units: m, kg, s, rad. Sensors are listed in the order of the observation. -->
<mujoco model="point">
  <compiler angle="radian"/>
  <option timestep="0.002"/>
  <default>
    <geom condim="6" density="1"/>
  </default>
  <worldbody>
    <body name="robot" pos="0 0 0.1">
      <joint name="slide_x" type="slide" axis="1 0 0" damping="0.01"/>
      <joint name="slide_y" type="slide" axis="0 1 0" damping="0.01"/>
      <joint name="turn" axis="0 0 1" damping="0.005"/>
      <geom name="ball" size="0.1" friction="1 0.01 0.01" rgba="0.7412 0.0431 0.1843 1"/>
      <geom name="nose" type="box" size="0.05 0.05 0.05" pos="0.1 0 0" rgba="0.0039 0.1529 0.3961 1"/>
      <site name="imu"/>
    </body>
  </worldbody>
  <actuator>
    <motor name="thrust" site="imu" gear="0.3 0 0 0 0 0" ctrlrange="-1 1" forcerange="-0.05 0.05"/>
    <velocity name="turn" joint="turn" kv="1" gear="0.3" ctrlrange="-1 1" forcerange="-0.05 0.05"/>
  </actuator>
  <sensor>
    <accelerometer name="accelerometer" site="imu"/>
    <velocimeter name="velocimeter" site="imu"/>
    <gyro name="gyro" site="imu"/>
    <magnetometer name="magnetometer" site="imu"/>
  </sensor>
</mujoco>
