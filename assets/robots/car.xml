<!-- Two driven wheels and a ball caster. It drives towards -y, caster first.
     Units: m, kg, s, rad. Sensors are listed in the order of the observation. -->
<mujoco model="car">
  <compiler angle="radian"/>
  <option timestep="0.004"/>
  <default>
    <geom condim="6" density="5"/>
    <joint damping="0.001"/>
    <!-- The wheels start exactly on the floor, so the last bit of their `quat` decides whether they touch it. It is
         written out, since from `fromto` MuJoCo works out another last bit on Windows. -->
    <default class="wheel">
      <geom type="cylinder" size="0.05 0.025" quat="0.7071067811865476 0 -0.7071067811865475 0"
            rgba="0.7412 0.0431 0.1843 1"/>
    </default>
  </default>
  <worldbody>
    <body name="robot" pos="0 0 0.1">
      <freejoint name="root"/>
      <geom name="hull" type="box" size="0.1 0.1 0.05" rgba="0.7412 0.0431 0.1843 1"/>
      <geom name="rear_bar" type="box" size="0.1 0.01 0.05" pos="0 0.15 0" rgba="0.0039 0.1529 0.3961 1"/>
      <geom name="rear_strut" type="box" size="0.01 0.025 0.03" pos="0 0.125 0" rgba="0.0039 0.1529 0.3961 1"/>
      <geom name="nose_bar" type="box" size="0.05 0.01 0.05" pos="0 -0.165 0" rgba="0.0039 0.1529 0.3961 1"/>
      <geom name="nose_strut" type="box" size="0.05 0.03 0.01" pos="0 -0.13 0.04" rgba="0.0039 0.1529 0.3961 1"/>
      <site name="imu"/>
      <body name="right_wheel" pos="-0.1 0.1 -0.05">
        <joint name="right_wheel" axis="1 0 0"/>
        <geom name="right_wheel" class="wheel" pos="-0.03 0 0"/>
      </body>
      <body name="left_wheel" pos="0.1 0.1 -0.05">
        <joint name="left_wheel" axis="1 0 0"/>
        <geom name="left_wheel" class="wheel" pos="0.03 0 0"/>
      </body>
      <body name="caster" pos="0 -0.1 -0.05">
        <joint name="caster" type="ball"/>
        <geom name="caster" size="0.05" rgba="0.7412 0.0431 0.1843 1"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="right_wheel" joint="right_wheel" ctrlrange="-1 1" forcerange="-0.02 0.02"/>
    <motor name="left_wheel" joint="left_wheel" ctrlrange="-1 1" forcerange="-0.02 0.02"/>
  </actuator>
  <sensor>
    <accelerometer name="accelerometer" site="imu"/>
    <velocimeter name="velocimeter" site="imu"/>
    <gyro name="gyro" site="imu"/>
    <magnetometer name="magnetometer" site="imu"/>
    <ballangvel name="ballangvel_rear" joint="caster"/>
    <ballquat name="ballquat_rear" joint="caster"/>
  </sensor>
</mujoco>
