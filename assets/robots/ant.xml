<!-- A small torso on four very heavy feet. Its camera faces +y.
     Units: m, kg, s, rad. Sensors are listed in the order of the observation. -->
<mujoco model="ant">
  <compiler angle="radian"/>
  <option timestep="0.01" integrator="RK4"/>
  <default>
    <geom type="capsule" size="0.02" condim="6" density="5" rgba="0.8 0.6 0.4 1"/>
    <joint armature="1" damping="1"/>
    <motor gear="150" ctrlrange="-1 1"/>
  </default>
  <worldbody>
    <body name="robot" pos="0 0 0.18">
      <freejoint name="root"/>
      <geom name="torso" type="sphere" size="0.0625"/>
      <site name="imu" pos="0 0 -0.02"/>
      <body name="mount_1">
        <geom name="mount_1" fromto="0 0 0 0.05 0.05 0" rgba="0.0039 0.1529 0.3961 1"/>
        <body name="thigh_1" pos="0.05 0.05 0">
          <joint name="hip_1" axis="0 0 1" range="-0.7 0.7"/>
          <geom name="thigh_1" fromto="0 0 0 0.05 0.05 0" rgba="0.0039 0.1529 0.3961 1"/>
          <body name="foot_1" pos="0.05 0.05 0">
            <joint name="ankle_1" axis="-1 1 0" range="0.52 1.74"/>
            <geom name="foot_1" fromto="0 0 0 0.1 0.1 0" density="50000" rgba="0.8 0.5 0.3 1"/>
          </body>
        </body>
      </body>
      <body name="mount_2">
        <geom name="mount_2" fromto="0 0 0 -0.05 0.05 0" rgba="0.0039 0.1529 0.3961 1"/>
        <body name="thigh_2" pos="-0.05 0.05 0">
          <joint name="hip_2" axis="0 0 1" range="-0.7 0.7"/>
          <geom name="thigh_2" fromto="0 0 0 -0.05 0.05 0" rgba="0.0039 0.1529 0.3961 1"/>
          <body name="foot_2" pos="-0.05 0.05 0">
            <joint name="ankle_2" axis="1 1 0" range="-1.74 -0.52"/>
            <geom name="foot_2" fromto="0 0 0 -0.1 0.1 0" density="50000"/>
          </body>
        </body>
      </body>
      <body name="mount_3">
        <geom name="mount_3" fromto="0 0 0 -0.05 -0.05 0" rgba="0.7412 0.0431 0.1843 1"/>
        <body name="thigh_3" pos="-0.05 -0.05 0">
          <joint name="hip_3" axis="0 0 1" range="-0.7 0.7"/>
          <geom name="thigh_3" fromto="0 0 0 -0.05 -0.05 0" rgba="0.7412 0.0431 0.1843 1"/>
          <body name="foot_3" pos="-0.05 -0.05 0">
            <joint name="ankle_3" axis="-1 1 0" range="-1.74 -0.52"/>
            <geom name="foot_3" fromto="0 0 0 -0.1 -0.1 0" density="50000"/>
          </body>
        </body>
      </body>
      <body name="mount_4">
        <geom name="mount_4" fromto="0 0 0 0.05 -0.05 0" rgba="0.7412 0.0431 0.1843 1"/>
        <body name="thigh_4" pos="0.05 -0.05 0">
          <joint name="hip_4" axis="0 0 1" range="-0.7 0.7"/>
          <geom name="thigh_4" fromto="0 0 0 0.05 -0.05 0" rgba="0.7412 0.0431 0.1843 1"/>
          <body name="foot_4" pos="0.05 -0.05 0">
            <joint name="ankle_4" axis="1 1 0" range="0.52 1.74"/>
            <geom name="foot_4" fromto="0 0 0 0.1 -0.1 0" density="50000" rgba="0.8 0.5 0.3 1"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="hip_1" joint="hip_1"/>
    <motor name="ankle_1" joint="ankle_1"/>
    <motor name="hip_2" joint="hip_2"/>
    <motor name="ankle_2" joint="ankle_2"/>
    <motor name="hip_3" joint="hip_3"/>
    <motor name="ankle_3" joint="ankle_3"/>
    <motor name="hip_4" joint="hip_4"/>
    <motor name="ankle_4" joint="ankle_4"/>
  </actuator>
  <sensor>
    <accelerometer name="accelerometer" site="imu"/>
    <velocimeter name="velocimeter" site="imu"/>
    <gyro name="gyro" site="imu"/>
    <magnetometer name="magnetometer" site="imu"/>
    <jointvel name="hip_1_vel" joint="hip_1"/>
    <jointvel name="ankle_1_vel" joint="ankle_1"/>
    <jointvel name="hip_2_vel" joint="hip_2"/>
    <jointvel name="ankle_2_vel" joint="ankle_2"/>
    <jointvel name="hip_3_vel" joint="hip_3"/>
    <jointvel name="ankle_3_vel" joint="ankle_3"/>
    <jointvel name="hip_4_vel" joint="hip_4"/>
    <jointvel name="ankle_4_vel" joint="ankle_4"/>
    <framepos name="agent_pos" objtype="site" objname="imu"/>
    <frameangvel name="agent_qvel" objtype="site" objname="imu"/>
    <jointpos name="hip_1" joint="hip_1"/>
    <jointpos name="ankle_1" joint="ankle_1"/>
    <jointpos name="hip_2" joint="hip_2"/>
    <jointpos name="ankle_2" joint="ankle_2"/>
    <jointpos name="hip_3" joint="hip_3"/>
    <jointpos name="ankle_3" joint="ankle_3"/>
    <jointpos name="hip_4" joint="hip_4"/>
    <jointpos name="ankle_4" joint="ankle_4"/>
  </sensor>
</mujoco>
