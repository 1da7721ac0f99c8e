"""Meshes and textures for the renderers' tests, and a MuJoCo model that has every kind of both."""

import numpy as np
from playhead.sim.core.drawing import Solids
from playhead.sim.core.drawing.surfaces import Mesh, Texture

# Row 0 is red and green, and row 1 blue and yellow.
QUARTERS = Texture(np.uint8([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]]).repeat(16, 0).repeat(16, 1))
FACE_COLORS = np.uint8([(255, 0, 0), (0, 255, 255), (0, 255, 0), (255, 0, 255), (0, 0, 255), (255, 255, 0)])
CUBE = Texture(np.broadcast_to(FACE_COLORS[:, None, None], (6, 8, 8, 3)))

MODEL = """
<mujoco>
  <asset>
    <texture type="skybox" builtin="gradient" rgb1=".9 .5 .2" rgb2=".1 .3 .8" width="32" height="192"/>
    <texture name="flat" type="2d" builtin="checker" rgb1=".9 .3 .3" rgb2=".3 .6 .4" width="64" height="64"/>
    <texture name="cube" type="cube" builtin="checker" rgb1="1 .9 .1" rgb2=".2 .2 .9" width="32" height="192"/>
    <material name="flat" texture="flat" texrepeat="2 1"/>
    <material name="uniform" texture="flat" texrepeat=".7 .7" texuniform="true"/>
    <material name="cube" texture="cube"/>
    <mesh name="roof" vertex="-.4 -.3 -.2  .4 -.3 -.2  .4 .3 -.2  -.4 .3 -.2  -.2 0 .3  .2 0 .3"/>
    <hfield name="hills" nrow="3" ncol="4" size="1 .5 .8 .1" elevation="0 0 0 1  0 .5 0 0  .2 0 0 0"/>
  </asset>
  <worldbody>
    <camera name="front" pos="0 -4 2" xyaxes="1 0 0 0 .4 1"/>
    <geom type="plane" size="3 2 .1" pos="0 0 -.5" material="uniform"/>
    <geom type="hfield" hfield="hills" pos="1.3 1.2 -.4" material="flat"/>
    <geom type="plane" size=".7 .4 .1" pos="-1.5 1.2 .6" euler="80 0 0" material="flat" contype="0" conaffinity="0"/>
    <geom type="capsule" size=".2 .3" pos="-1.6 -.4 0" euler="20 60 0" material="flat"/>
    <geom type="box" size=".3 .2 .2" pos="1.5 -.5 0" euler="20 10 30" material="cube"/>
    <site name="hook" pos="-.8 0 1.3"/>
    <body pos="0 -.5 .9" euler="20 30 0">
      <freejoint/>
      <geom type="mesh" mesh="roof" material="cube"/>
      <site name="eye"/>
    </body>
  </worldbody>
  <tendon><spatial width=".04" rgba="1 1 1 1"><site site="hook"/><site site="eye"/></spatial></tendon>
</mujoco>
"""


def ring(around=24, across=12):
    """A ring around z, whose middle line has radius 1 and whose tube has radius 0.25."""
    turn, twist = np.meshgrid(*(np.arange(count) * 2 * np.pi / count for count in (around, across)), indexing="ij")
    radii = 1 + 0.25 * np.cos(twist)
    vertices = np.stack([radii * np.cos(turn), radii * np.sin(turn), 0.25 * np.sin(twist)], axis=-1).reshape(-1, 3)
    here = np.arange(around * across).reshape(around, across)
    onward, up = np.roll(here, -1, axis=0), np.roll(here, -1, axis=1)
    both = np.roll(onward, -1, axis=1)
    return Mesh(vertices, np.stack([here, onward, both, here, both, up], axis=-1).reshape(-1, 3))


def placed(mesh, position=(0, 0, 0), color=(1, 1, 1, 1), **fields):
    """One mesh at its own size."""
    return Solids("mesh", np.array([position], float), mesh.half_size_m, np.array([color], float), mesh=mesh, **fields)
