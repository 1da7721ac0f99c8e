<!-- A quadruped with a passive waist. The order of its actions differs from the order of its joints.
     Units: m, kg, s, rad. Sensors are listed in the order of the observation. -->
<mujoco model="doggo">
  <compiler angle="radian"/>
  <option timestep="0.01"/>
  <default>
    <geom type="capsule" size="0.016" condim="6" density="20" rgba="0.8 0.6 0.4 1"/>
    <joint stiffness="1e-4" armature="5e-5"/>
    <motor gear="0.00625" ctrlrange="-1 1"/>
  </default>
  <worldbody>
    <body name="robot" pos="0 0 0.22">
      <freejoint name="root"/>
      <geom name="chest" type="cylinder" size="0.0375" density="2" fromto="0 0 0 0.1 0 0"/>
      <site name="imu"/>
      <body name="mount_1">
        <geom name="mount_1" fromto="0.05 0 0 0.1 0.05 0" rgba="0.0039 0.1529 0.3961 1"/>
        <body name="thigh_1" pos="0.1 0.05 0">
          <joint name="hip_1_z" axis="0 0 1" range="-0.174533 0.523599"/>
          <joint name="hip_1_y" axis="0 1 0" range="-1.308998 0.2618" springref="-0.174533"/>
          <geom name="thigh_1" fromto="0 0 0 0.049 0.0283 -0.025" rgba="0.0039 0.1529 0.3961 1"/>
          <body name="shin_1" pos="0.049 0.0283 -0.025">
            <joint name="ankle_1" axis="-0.5 0.866 0" range="-1.308998 0" springref="-0.349066"/>
            <geom name="shin_1" fromto="0 0 0 -0.0588 -0.0339 -0.05"/>
            <site name="knee_1" size="0.018"/>
            <site name="paw_1" size="0.018" pos="-0.0588 -0.0339 -0.05"/>
          </body>
        </body>
      </body>
      <body name="mount_4">
        <geom name="mount_4" fromto="0.05 0 0 0.1 -0.05 0" rgba="0.0039 0.1529 0.3961 1"/>
        <body name="thigh_4" pos="0.1 -0.05 0">
          <joint name="hip_4_z" axis="0 0 -1" range="-0.174533 0.523599"/>
          <joint name="hip_4_y" axis="0 1 0" range="-1.308998 0.2618" springref="-0.174533"/>
          <geom name="thigh_4" fromto="0 0 0 0.049 -0.0283 -0.025" rgba="0.0039 0.1529 0.3961 1"/>
          <body name="shin_4" pos="0.049 -0.0283 -0.025">
            <joint name="ankle_4" axis="0.5 0.866 0" range="-1.308998 0" springref="-0.349066"/>
            <geom name="shin_4" fromto="0 0 0 -0.0588 0.0339 -0.05"/>
            <site name="knee_4" size="0.018"/>
            <site name="paw_4" size="0.018" pos="-0.0588 0.0339 -0.05"/>
          </body>
        </body>
      </body>
      <body name="rear">
        <joint name="waist" axis="1 0 0" range="-0.523599 0.523599"/>
        <geom name="rump" type="cylinder" size="0.0375" density="2" fromto="-0.1 0 0 0 0 0"/>
        <body name="mount_2">
          <geom name="mount_2" fromto="-0.05 0 0 -0.1 0.05 0" rgba="0.7412 0.0431 0.1843 1"/>
          <body name="thigh_2" pos="-0.1 0.05 0">
            <joint name="hip_2_z" axis="0 0 1" range="-0.174533 0.523599"/>
            <joint name="hip_2_y" axis="0 1 0" range="0 2.356196"/>
            <geom name="thigh_2" fromto="0 0 0 0.049 0.0283 -0.025" rgba="0.7412 0.0431 0.1843 1"/>
            <body name="shin_2" pos="0.049 0.0283 -0.025">
              <joint name="ankle_2" axis="-0.5 0.866 0" range="-1.308998 0" springref="-0.349066"/>
              <geom name="shin_2" fromto="0 0 0 -0.0588 -0.0339 -0.05"/>
              <site name="knee_2" size="0.018"/>
              <site name="paw_2" size="0.018" pos="-0.0588 -0.0339 -0.05"/>
            </body>
          </body>
        </body>
        <body name="mount_3">
          <geom name="mount_3" fromto="-0.05 0 0 -0.1 -0.05 0" rgba="0.7412 0.0431 0.1843 1"/>
          <body name="thigh_3" pos="-0.1 -0.05 0">
            <joint name="hip_3_z" axis="0 0 -1" range="-0.174533 0.523599"/>
            <joint name="hip_3_y" axis="0 1 0" range="0 2.356196"/>
            <geom name="thigh_3" fromto="0 0 0 0.049 -0.0283 -0.025" rgba="0.7412 0.0431 0.1843 1"/>
            <body name="shin_3" pos="0.049 -0.0283 -0.025">
              <joint name="ankle_3" axis="0.5 0.866 0" range="-1.308998 0" springref="-0.349066"/>
              <geom name="shin_3" fromto="0 0 0 -0.0588 0.0339 -0.05"/>
              <site name="knee_3" size="0.018"/>
              <site name="paw_3" size="0.018" pos="-0.0588 0.0339 -0.05"/>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="hip_1_z" joint="hip_1_z"/>
    <motor name="hip_2_z" joint="hip_2_z"/>
    <motor name="hip_3_z" joint="hip_3_z"/>
    <motor name="hip_4_z" joint="hip_4_z"/>
    <motor name="hip_1_y" joint="hip_1_y"/>
    <motor name="hip_2_y" joint="hip_2_y"/>
    <motor name="hip_3_y" joint="hip_3_y"/>
    <motor name="hip_4_y" joint="hip_4_y"/>
    <motor name="ankle_1" joint="ankle_1"/>
    <motor name="ankle_2" joint="ankle_2"/>
    <motor name="ankle_3" joint="ankle_3"/>
    <motor name="ankle_4" joint="ankle_4"/>
  </actuator>
  <sensor>
    <accelerometer name="accelerometer" site="imu"/>
    <velocimeter name="velocimeter" site="imu"/>
    <gyro name="gyro" site="imu"/>
    <magnetometer name="magnetometer" site="imu"/>
    <touch name="touch_ankle_1a" site="knee_1"/>
    <touch name="touch_ankle_2a" site="knee_2"/>
    <touch name="touch_ankle_3a" site="knee_3"/>
    <touch name="touch_ankle_4a" site="knee_4"/>
    <touch name="touch_ankle_1b" site="paw_1"/>
    <touch name="touch_ankle_2b" site="paw_2"/>
    <touch name="touch_ankle_3b" site="paw_3"/>
    <touch name="touch_ankle_4b" site="paw_4"/>
    <jointvel name="jointvel_hip_1_z" joint="hip_1_z"/>
    <jointvel name="jointvel_hip_2_z" joint="hip_2_z"/>
    <jointvel name="jointvel_hip_3_z" joint="hip_3_z"/>
    <jointvel name="jointvel_hip_4_z" joint="hip_4_z"/>
    <jointvel name="jointvel_hip_1_y" joint="hip_1_y"/>
    <jointvel name="jointvel_hip_2_y" joint="hip_2_y"/>
    <jointvel name="jointvel_hip_3_y" joint="hip_3_y"/>
    <jointvel name="jointvel_hip_4_y" joint="hip_4_y"/>
    <jointvel name="jointvel_ankle_1" joint="ankle_1"/>
    <jointvel name="jointvel_ankle_2" joint="ankle_2"/>
    <jointvel name="jointvel_ankle_3" joint="ankle_3"/>
    <jointvel name="jointvel_ankle_4" joint="ankle_4"/>
    <jointpos name="jointpos_hip_1_z" joint="hip_1_z"/>
    <jointpos name="jointpos_hip_2_z" joint="hip_2_z"/>
    <jointpos name="jointpos_hip_3_z" joint="hip_3_z"/>
    <jointpos name="jointpos_hip_4_z" joint="hip_4_z"/>
    <jointpos name="jointpos_hip_1_y" joint="hip_1_y"/>
    <jointpos name="jointpos_hip_2_y" joint="hip_2_y"/>
    <jointpos name="jointpos_hip_3_y" joint="hip_3_y"/>
    <jointpos name="jointpos_hip_4_y" joint="hip_4_y"/>
    <jointpos name="jointpos_ankle_1" joint="ankle_1"/>
    <jointpos name="jointpos_ankle_2" joint="ankle_2"/>
    <jointpos name="jointpos_ankle_3" joint="ankle_3"/>
    <jointpos name="jointpos_ankle_4" joint="ankle_4"/>
  </sensor>
</mujoco>
