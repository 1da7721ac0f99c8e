"""A one-wheeled scooter for Hopper's rules, a controller that balances it, and faults to plant in it."""

import numpy as np

MODEL = """
<mujoco>
  <option timestep="0.005"/>
  <worldbody>
    <geom name="floor" type="plane" size="9 9 1" priority="1" friction="{friction}"/>
    <body name="stem" pos="0 0 0.15">
      <joint name="x" type="slide" axis="1 0 0"/>
      <joint name="z" type="slide" axis="0 0 1" ref="1"/>
      <joint name="pitch" axis="0 1 0"/>
      <geom type="capsule" fromto="0 0 0.2 0 0 1" size="0.04" mass="4"/>
      <body name="wheel">
        <joint name="axle" axis="0 1 0" damping="0.1" armature="0.02"/>
        <geom type="sphere" size="0.15" mass="1"/>
      </body>
    </body>
  </worldbody>
  <actuator><motor name="drive" joint="axle" gear="{gear}" ctrlrange="-1 1"/></actuator>
</mujoco>
"""


def address(folder, *, gear=8.0, friction=1.0):
    path = folder / f"scooter-{gear}-{friction}.xml"
    path.write_text(MODEL.format(gear=gear, friction=friction))
    return f"gym/Hopper-v5,xml_file={path},max_episode_steps=150,reset_noise_scale=0.03"


def balance(observation):
    _, pitch, _, speed, _, pitch_rate, _ = observation
    return np.clip([4 * pitch + 0.7 * pitch_rate + 0.25 * speed], -1, 1)
