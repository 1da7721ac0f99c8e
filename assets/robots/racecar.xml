<!-- Rear-wheel drive with steered front wheels, which rub on the bumper near full lock but never on the hull.
     Units: m, kg, s, rad. Sensors are listed in the order of the observation. -->
<mujoco model="racecar">
  <compiler angle="radian"/>
  <option timestep="0.004" integrator="RK4"/>
  <default>
    <geom condim="6"/>
    <joint damping="0.001"/>
    <!-- The wheels start exactly on the floor, so the last bit of their `quat` decides whether they touch it. It is
         written out, since from `zaxis` MuJoCo works out another last bit on Windows. -->
    <default class="wheel">
      <geom type="cylinder" size="0.05 0.0225" quat="0.7071067811865476 -0.7071067811865475 0 0"
            rgba="0.06 0.06 0.07 1"/>
    </default>
  </default>
  <worldbody>
    <body name="robot" pos="0 0 0.05">
      <freejoint name="root"/>
      <inertial pos="0.03744029 -0.00001398 0.00007191" mass="0.48187179"
                fullinertia="0.19740492 0.20883375 0.36438666 7e-7 -6.67e-6 0"/>
      <geom name="hull" type="mesh" mesh="hull" contype="2" conaffinity="0" rgba="0.7412 0.0431 0.1843 1"/>
      <geom name="bumper" type="box" size="0.0165 0.0875 0.015" pos="0.23 0 0.04" rgba="0.0039 0.1529 0.3961 1"/>
      <site name="imu" pos="0.02 0 0"/>
      <body name="left_knuckle" pos="0.165 0.1 0">
        <joint name="left_steer" axis="0 0 1" range="-0.785 0.785"/>
        <inertial pos="0 0 0" mass="0.1" diaginertia="4e-6 4e-6 4e-6"/>
        <body name="left_front_wheel">
          <joint name="left_front_wheel" axis="0 1 0"/>
          <inertial pos="0 0.0225 0" mass="0.34055" diaginertia="0.00026046 0.00041226 0.00026046"/>
          <geom name="left_front_wheel" class="wheel" pos="0 0.0225 0"/>
        </body>
      </body>
      <body name="right_knuckle" pos="0.165 -0.1 0">
        <joint name="right_steer" axis="0 0 1" range="-0.785 0.785"/>
        <inertial pos="0 0 0" mass="0.1" diaginertia="4e-6 4e-6 4e-6"/>
        <body name="right_front_wheel">
          <joint name="right_front_wheel" axis="0 1 0"/>
          <inertial pos="0 -0.0225 0" mass="0.34055" diaginertia="0.00026046 0.00041226 0.00026046"/>
          <geom name="right_front_wheel" class="wheel" pos="0 -0.0225 0"/>
        </body>
      </body>
      <body name="rear_axle" pos="-0.16 0 0">
        <joint name="rear_axle" axis="0 1 0"/>
        <body name="left_rear_wheel">
          <inertial pos="0 0.105201 0" mass="0.39655" diaginertia="0.0256521 0.0250823 0.0450921"/>
          <geom name="left_rear_wheel" class="wheel" pos="0 0.1225 0"/>
        </body>
        <body name="right_rear_wheel">
          <inertial pos="0 -0.105201 0" mass="0.39655" diaginertia="0.0256521 0.0250823 0.0450921"/>
          <geom name="right_rear_wheel" class="wheel" pos="0 -0.1225 0"/>
        </body>
      </body>
    </body>
  </worldbody>
  <asset>
    <mesh name="hull" vertex="
      -0.2 0.07 0.03  -0.2 0.07 -0.03  -0.2 -0.07 0.03  -0.2 -0.07 -0.03
      -0.194 0.084 0.03  -0.194 0.084 -0.03  -0.194 -0.084 0.03  -0.194 -0.084 -0.03
      -0.18 0.09 0.03  -0.18 0.09 -0.03  -0.18 -0.09 0.03  -0.18 -0.09 -0.03
      0.075 0.09 0.03  0.075 0.09 -0.03  0.075 -0.09 0.03  0.075 -0.09 -0.03
      0.193 0.0585 0.03  0.193 0.0585 -0.03  0.193 -0.0585 0.03  0.193 -0.0585 -0.03
      0.205 0.04 0.03  0.205 0.04 -0.03  0.205 -0.04 0.03  0.205 -0.04 -0.03
      -0.165 0.1 0.005  -0.165 0.1 -0.005  -0.165 -0.1 0.005  -0.165 -0.1 -0.005
      0.17 0.1 0.005  0.17 0.1 -0.005  0.17 -0.1 0.005  0.17 -0.1 -0.005"/>
  </asset>
  <equality>
    <joint joint1="left_steer" joint2="right_steer"/>
  </equality>
  <actuator>
    <velocity name="rear_axle_speed" joint="rear_axle" kv="1" ctrlrange="-20 20" forcerange="-1 1"/>
    <position name="steering_angle" joint="left_steer" kp="1" ctrlrange="-0.785 0.785" forcerange="-1 1"/>
  </actuator>
  <sensor>
    <accelerometer name="accelerometer" site="imu"/>
    <velocimeter name="velocimeter" site="imu"/>
    <gyro name="gyro" site="imu"/>
    <magnetometer name="magnetometer" site="imu"/>
  </sensor>
</mujoco>
