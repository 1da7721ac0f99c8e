"""Drawings from a model's arrays, against the scene that MuJoCo itself would draw."""

from types import SimpleNamespace

import mujoco
import numpy as np
import pytest
from playhead.sim.core.address import SceneSpec
from playhead.sim.core.drawing import Camera, Drawing3D, Floor, Label, Lines, Solids
from playhead.sim.core.drawing.framing import corners_of
from playhead.sim.core.drawing.projection import Projection
from playhead.sim.core.errors import InputError
from playhead.sim.core.pixels import render_pixels
from playhead.sim.core.run import Run, Step, Transition
from playhead.sim.core.view import View
from playhead.sim.gym.view.artist import Artist
from playhead.sim.robots.cameras import camera_names
from playhead.sim.robots.model import model_assets, model_of
from playhead.sim.robots.probe import Probe

EVERY_KIND = """
<mujoco>
  <asset>
    <mesh name="wedge" vertex="0 0 0  .3 0 0  0 .2 0  0 0 .1"/>
    <hfield name="hill" nrow="2" ncol="3" size=".5 .4 .3 .1" elevation="0 1 0 0 .5 0"/>
    <material name="gold" rgba="1 .8 0 1"/>
  </asset>
  <worldbody>
    <geom name="floor" type="plane" size="4 4 1" pos="0 0 -.5"/>
    <geom name="hill" type="hfield" hfield="hill" pos="3 0 -.5" contype="0" conaffinity="0"/>
    <geom name="post" type="cylinder" size=".05 .3" pos="0 1 .5" euler="90 0 0"/>
    <site name="anchor" pos="-.5 1 .2"/>
    <site name="over" pos="0 1 1" group="4"/>
    <camera name="fixed" pos="0 -3 1" xyaxes="1 0 0 0 .3 1" fovy="50"/>
    <camera name="aimed" pos="2 -3 1" mode="targetbody" target="leg"/>
    <camera name="aimed at mass" pos="2 3 1" mode="targetbodycom" target="torso"/>
    <body name="torso" pos=".6 1 .3" euler="10 20 30">
      <freejoint/>
      <geom type="ellipsoid" size=".1 .15 .2" material="gold"/>
      <geom type="mesh" mesh="wedge" pos="0 0 .2" material="gold" rgba="0 1 0 1"/>
      <geom type="box" size=".01 .02 .03" group="3"/>
      <site name="hook"/>
      <camera name="eye" pos=".1 0 0" euler="80 0 0"/>
      <camera name="track" pos="0 -2 0" euler="80 0 0" mode="track"/>
      <camera name="follow" pos="0 -2 1" euler="70 0 0" mode="trackcom"/>
      <body name="leg" pos=".2 0 0">
        <joint axis="0 1 0"/><geom type="capsule" fromto="0 0 0 .3 0 -.1" size=".04"/>
      </body>
    </body>
    <body name="goal" pos="1 -1 0"><geom name="goal" size=".1" rgba="1 0 0 .5" contype="0" conaffinity="0"/></body>
  </worldbody>
  <tendon>
    <spatial width=".011" rgba="0 0 1 1">
      <site site="anchor"/><geom geom="post" sidesite="over"/><site site="hook"/>
    </spatial>
  </tendon>
</mujoco>
"""
BALL = """
<mujoco>
  <worldbody>
    <geom name="floor" type="plane" size="2 2 1"/>
    <body name="ball" pos="0 0 .3"><freejoint/><geom size=".1" mass="5" condim="1"/></body>
  </worldbody>
</mujoco>
"""
FRAME_S = 0.02
SIZE_PX = (640, 480)


def record(xml, frames, before_frame=lambda model, data, frame: None):
    """A run of a model that is left to itself, with the live model and data at its end."""
    model = mujoco.MjModel.from_xml_string(xml)
    data = mujoco.MjData(model)
    probe = Probe(SimpleNamespace(model=model, data=data))
    run = Run(SceneSpec("gym", "gym/Test-v0", {}))
    run.assets.add(0, model_assets(probe.model()))
    run.frames.append(probe.frame())
    for frame in range(1, frames + 1):
        before_frame(model, data, frame)
        mujoco.mj_step(model, data, 10)
        run.append(Step(np.zeros(1), Transition({name: row[None] for name, row in probe.frame().items()})))
    mujoco.mj_forward(model, data)
    return run, model, data


def draw(run, frame, **view):
    return Artist(FRAME_S).draw(run, frame, View(**view))


def solids_of(drawing):
    return [item for item in drawing.items if isinstance(item, Solids)]


def own_scene(model, data, camera=None):
    scene = mujoco.MjvScene(model, 100)
    mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, camera or mujoco.MjvCamera(), 7, scene)
    return scene


def move_the_goal(model, data, frame):
    if frame == 5:
        model.body("goal").pos[:] = (1.2, -1, 0)
        model.geom("goal").rgba[:] = (0, 1, 1, 0.3)
        model.geom("goal").size[0] = 0.2
        model.material("gold").rgba[:] = (0.2, 0.3, 0.4, 1)


def test_every_shape_is_where_mujoco_has_it_after_the_model_is_written_to():
    run, model, data = record(EVERY_KIND, 8, move_the_goal)
    drawing = draw(run, 8)
    ours = [(item, index) for item in solids_of(drawing) for index in range(len(item.colors))]
    scene = own_scene(model, data)
    plane, *theirs = scene.geoms[: scene.ngeom]
    (floor,) = (item for item in drawing.items if isinstance(item, Floor))
    assert floor.height_m == pytest.approx(plane.pos[2]) and floor.half_sizes_m == (4, 4)
    tendon = [geom for geom in theirs if geom.objtype == mujoco.mjtObj.mjOBJ_TENDON]
    theirs = [geom for geom in theirs if geom.objtype != mujoco.mjtObj.mjOBJ_TENDON]
    our_tendon = solids_of(drawing)[-1]
    assert len(ours) - len(our_tendon.colors) == len(theirs) == 8
    assert 2 * our_tendon.half_sizes_m[:, 2].sum() == pytest.approx(data.ten_length[0], abs=1e-3)
    gaps_m = np.linalg.norm(our_tendon.positions_world[:, None] - [geom.pos for geom in tendon], axis=2)
    assert gaps_m.min(axis=0).max() < 0.015
    for geom in theirs:
        ((item, index),) = (
            (item, index)
            for item, index in ours
            if np.allclose(item.positions_world[index], geom.pos, atol=1e-5)
            and np.allclose(item.colors[index], (*geom.rgba[:3], 1 - (1 - geom.rgba[3]) ** 2), atol=1e-5)
        )
        assert item.world_from_local[index][:, 2] == pytest.approx(geom.mat[:, 2], abs=1e-4)
        if item.shape != "mesh":
            assert item.half_sizes_m[index] == pytest.approx(geom.size, abs=1e-5)


def test_a_body_that_is_put_elsewhere_jumps_and_one_that_falls_glides():
    run, _, _ = record(EVERY_KIND, 8, move_the_goal)

    def place(name, frame):
        pick_id = model_of(run).pick_names.index(name)
        return np.vstack(
            [
                item.positions_world[item.pick_ids == pick_id]
                for item in solids_of(draw(run, frame))
                if item.pick_ids is not None
            ]
        )[0]

    assert place("goal", 4.9)[0] == pytest.approx(1) and place("goal", 5)[0] == pytest.approx(1.2)
    assert place("leg", 4.5) == pytest.approx((place("leg", 4) + place("leg", 5)) / 2, abs=1e-4)


def test_the_models_cameras_see_as_mujocos_do():
    run, model, data = record(EVERY_KIND, 20)
    names = camera_names(model_of(run))
    assert names == ("overview", "follow", "fixed", "aimed", "aimed at mass", "eye", "track", "model's follow")
    for index, name in enumerate(names[2:]):
        drawing = draw(run, 20, camera=name)
        projection = Projection(drawing, SIZE_PX)
        assert projection.eye_world == pytest.approx(data.cam_xpos[index], abs=1e-4)
        world_from_camera = projection.view_from_world.T * (1, 1, -1)
        assert world_from_camera == pytest.approx(data.cam_xmat[index].reshape(3, 3), abs=1e-4)
        assert drawing.camera.fovy_deg == model.cam_fovy[index]
    with pytest.raises(InputError, match="aimed at mass"):
        draw(run, 0, camera="side")


@pytest.mark.parametrize("camera", ["follow", "overview"])
def test_a_fast_robot_stays_in_view_and_on_the_floor(camera):
    def throw(model, data, frame):
        data.qvel[0] = 4.0

    run, _, _ = record(BALL.replace("0 0 .3", "0 0 .1"), 100, throw)
    for frame in (0, 0.5, 37.3, 99, 100):
        drawing = draw(run, frame, camera=camera)
        floor, ball = drawing.items
        pixels = Projection(drawing, SIZE_PX).to_pixel(corners_of(ball))
        assert (pixels > 0).all() and (pixels < SIZE_PX).all()
        assert ball.positions_world[0, 0] < floor.half_sizes_m[0]


def test_a_ball_lands_is_picked_by_name_and_bears_its_weight():
    run, _, _ = record(BALL, 60)
    artist = Artist(FRAME_S)
    drawing = draw(run, 60, overlays={"forces": 1.0, "contacts": 1.0})
    projection = Projection(drawing, SIZE_PX)
    history = artist.history(run, projection.pick(projection.to_pixel((0, 0, 0.1))))
    assert history.name == "ball"
    assert history.series["contact force (N)"][-1] == pytest.approx(5 * 9.81, rel=1e-3)
    assert history.series["speed (m/s)"][5] == pytest.approx(9.81 * 4.5 * FRAME_S, rel=0.02)
    assert [item.text for item in drawing.items if isinstance(item, Label)] == ["49 N"]
    (arrow,) = (item for item in drawing.items if isinstance(item, Lines) and item.overlay == "forces")
    tip, tail = arrow.points_world[0]
    assert tail == pytest.approx((0, 0, 0), abs=1e-3) and tip[2] > 0.05
    landing = artist.contacts(run)[0]
    assert (landing.first, landing.second, landing.begins) == ("ball", "floor", True)
    assert landing.frame == np.ceil((2 * 0.2 / 9.81) ** 0.5 / FRAME_S)


def test_poses_that_are_not_finite_are_said_to_be_so_and_a_damaged_model_is_refused():
    run, _, _ = record(BALL, 3)
    run.frames["body_poses"][3] = np.nan
    drawing = draw(run, 3, overlays={"trails": 1.0})
    assert "no usable poses" in drawing.caption
    assert solids_of(drawing)[0].positions_world[0] == pytest.approx(run.frames["body_poses"][2, 1, :3])
    run.assets.add(0, model_assets({**model_of(run).arrays, "geom_bodyid": np.array([0, 9])}))
    with pytest.raises(InputError, match="does not fit its frames"):
        draw(run, 0)


def test_several_moments_in_one_picture_get_a_still_camera():
    run, _, _ = record(BALL, 20)
    assert draw(run, 0).camera != draw(run, 20).camera
    assert draw(run, 0, needs_still_camera=True).camera == draw(run, 20, needs_still_camera=True).camera


def test_a_drawing_says_when_it_leaves_out_a_soft_body():
    cloth = '<flexcomp name="cloth" type="grid" count="2 2 1" dim="2" pos="1 1 1"><edge equality="true"/></flexcomp>'
    run, _, _ = record(BALL.replace("</worldbody>", f"{cloth}</worldbody>"), 1)
    assert "flexes are not drawn" in draw(run, 1).caption


def test_the_studios_grid_stays_put_while_its_light_follows_the_robot():
    def roll(model, data, frame):
        data.qvel[0] = 0.3

    run, _, _ = record(BALL.replace("0 0 .3", "0 0 .1"), 5, roll)
    drawings = [draw(run, frame, look="studio") for frame in (0, 5)]
    assert drawings[1].items[0].center_world[0] - drawings[0].items[0].center_world[0] > 0.01

    def grid_lines_px(drawing):
        from_above = Camera((0, 0, 0.5), (0, 0, 0), up_world=(0, 1, 0))
        floor_alone = Drawing3D(drawing.items[:1], from_above, look="studio")
        brightness = render_pixels(floor_alone, 300, 720).sum(axis=(0, 2), dtype=int)
        return np.flatnonzero(np.diff(brightness) > 720).tolist()

    assert grid_lines_px(drawings[0]) == grid_lines_px(drawings[1]) != []
