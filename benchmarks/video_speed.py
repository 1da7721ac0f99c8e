"""720p MP4 export of a run, beside `mujoco.Renderer` into the same encoder, and memory against length.

    python benchmarks/video_speed.py [--scene fading|adroit|adroit-close] [--frames 300] [--rounds 3] [--quick]
    python benchmarks/video_speed.py --field [point car doggo hopper ant towers] [--frames 300] [--rounds 3]

All sides draw the same robot and objects with 4 x multisampling, and hand each picture to the same encoder thread. Ours
also draw their look's overlays. The peer runs with shadows on, which is its default, and off. For a Fading level 2 run
it has the debug look's camera and chequered floor. For AdroitHandDoor, which needs gymnasium-robotics, it draws the
environment's own model: from where the studio look's default camera stands, or for adroit-close from the model's
own. Each measurement has its own process, and rounds are interleaved. It needs Linux.

With --field, `playhead render` films one run of a recording in the studio look, and then a field of 100 that is in view
as a whole. A frame's cost is the CPU time of a film less that of a film of two frames, which is the time to start.
"""

import argparse
import dataclasses
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from playhead.app.operations.films.export import FilmRequest, export_film
from playhead.renderers.video.writers import MP4, writing
from playhead.sim import registry
from playhead.sim.core.drawing import Solids
from playhead.sim.core.progress import finish
from playhead.sim.core.runner import Runner
from playhead.sim.core.view import View
from playhead.sim.film.cameras import action_points
from playhead.sim.film.cast import cast
from playhead.sim.film.shot_file import shot_from
from playhead.sim.policies.host import open_policy
from playhead.sim.policies.playing import take_turns
from playhead.sim.recordings.editable import EditableRecording

ADROIT_ID = "gymnasium_robotics:AdroitHandDoor-v1"
SCENES = {
    "fading": {"source": "fading/car-easy2", "agent": "random"},
    "adroit": {"source": f"gym/{ADROIT_ID}", "agent": "random"},
    "adroit-close": {"source": f"gym/{ADROIT_ID}", "agent": "random", "camera": "fixed"},
}
FIELDS = {  # The scene, the agent, and how many frames of each run are filmed at most.
    "point": ("fading/point-easy1", "best", 250),
    "car": ("fading/car-easy2", "random", 250),
    "doggo": ("fading/doggo-easy0", "best", 100),
    "hopper": ("gym/Hopper-v5,terminate_when_unhealthy=False", "random", 150),
    "ant": ("gym/Ant-v5,terminate_when_unhealthy=False", "random", 100),
    "towers": ("stacky/random", "greedy", 50),
}
FIELD_RUNS = 100
SIZE_PX = (1280, 720)
FPS = 30
BLURRED_FRAMES = 30  # Motion blur draws each up to 15 times.
OURS = {"debug": {}, "studio": {"look": "studio"}, "studio, best": {"look": "studio", "quality": "best"}}
PEERS = ("mujoco.Renderer", "mujoco.Renderer, no shadows")
STAGE = """
<mujoco>
  <visual><global offwidth="1280" offheight="720" fovy="{fovy}"/><quality offsamples="4"/></visual>
  <statistic extent="5"/>
  <asset>
    <texture name="floor" type="2d" builtin="checker" width="128" height="128" rgb1=".9 .9 .87" rgb2=".85 .85 .8"/>
    <material name="floor" texture="floor" texrepeat="20 20"/>
  </asset>
  <worldbody>
    <light directional="true" pos="0 0 5" dir=".16 .24 -1" castshadow="{shadows}"/>
    <geom type="plane" size="14 14 .1" material="floor"/>
  </worldbody>
</mujoco>
"""


def fading_peer(scene: Any, run: Any, *, shadows: bool) -> Callable[[float], np.ndarray]:
    """A function that has MuJoCo draw the solids of one of our frames."""
    import mujoco as untyped

    mujoco: Any = untyped
    view = View(overlays={"fading": 1.0})
    ours = scene.draw(run, 0, view).camera
    model = mujoco.MjModel.from_xml_string(STAGE.format(fovy=ours.fovy_deg, shadows=str(shadows).lower()))
    data, camera, ahead = mujoco.MjData(model), mujoco.MjvCamera(), np.subtract(ours.target_world, ours.eye_world)
    camera.lookat, camera.distance, camera.azimuth = ours.target_world, np.linalg.norm(ahead), 90
    camera.elevation = np.degrees(np.arcsin(ahead[2] / camera.distance))
    mujoco.mj_forward(model, data)
    renderer = mujoco.Renderer(model, SIZE_PX[1], SIZE_PX[0])
    shapes = {name: getattr(mujoco.mjtGeom, f"mjGEOM_{name.upper()}") for name in ("box", "cylinder", "capsule")}
    shapes["sphere"] = mujoco.mjtGeom.mjGEOM_ELLIPSOID

    def picture(frame: float) -> np.ndarray:
        renderer.update_scene(data, camera)
        for solids in (item for item in scene.draw(run, frame, view).items if isinstance(item, Solids)):
            for index, position in enumerate(solids.positions_world):
                turn = np.eye(3) if solids.world_from_local is None else solids.world_from_local[index]
                size = solids.half_sizes_m[index][[0, 2, 2] if solids.shape in ("cylinder", "capsule") else [0, 1, 2]]
                geom = renderer.scene.geoms[renderer.scene.ngeom]
                mujoco.mjv_initGeom(geom, shapes[solids.shape], size, position, turn.ravel(), solids.colors[index])
                geom.category, geom.transparent = mujoco.mjtCatBit.mjCAT_DYNAMIC, solids.colors[index, 3] < 1
                renderer.scene.ngeom += 1
        return renderer.render()

    return picture


def adroit_peer(scene: Any, run: Any, camera_name: str, *, shadows: bool) -> Callable[[float], np.ndarray]:
    """A function that has MuJoCo draw the environment's own model, with the joints of a frame of the run."""
    import gymnasium
    import mujoco as untyped

    mujoco: Any = untyped
    env: Any = gymnasium.make(ADROIT_ID).unwrapped
    env.reset(seed=run.seed)
    model, data = env.model, env.data
    model.vis.global_.offwidth, model.vis.global_.offheight = SIZE_PX
    model.vis.quality.offsamples = 4
    view = View(camera_name, look="studio")
    action = action_points(lambda frame: scene.draw(run, frame, view), (0, run.last_frame))
    ours = scene.draw(run, 0, dataclasses.replace(view, subject_world=tuple(map(tuple, action)))).camera
    camera, ahead = mujoco.MjvCamera(), np.subtract(ours.target_world, ours.eye_world)
    camera.lookat, camera.distance = ours.target_world, np.linalg.norm(ahead)
    camera.azimuth = np.degrees(np.arctan2(ahead[1], ahead[0]))
    camera.elevation = np.degrees(np.arcsin(ahead[2] / camera.distance))
    model.vis.global_.fovy = ours.fovy_deg
    renderer = mujoco.Renderer(model, SIZE_PX[1], SIZE_PX[0])
    renderer.scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = shadows

    def picture(frame: float) -> np.ndarray:
        data.qpos[:] = run.frames["qpos"][min(round(frame), run.last_frame)]
        mujoco.mj_fwdPosition(model, data)
        renderer.update_scene(data, camera)
        return renderer.render()

    return picture


def measure(scene_name: str, side: str, count: int, path: Path) -> dict[str, float]:
    """Playing the run and compiling shaders come before the clock starts."""
    if side in PEERS:
        os.environ["MUJOCO_GL"] = "egl"
    keys = SCENES[scene_name]
    registry.trust_typed(keys["source"])
    shot = shot_from(keys | {"to": 1000} if scene_name == "fading" else keys)
    ((origin, (scene, run)),) = finish(cast(shot)).items()
    frames = np.arange(count) / FPS / scene.describe().frame_s
    if side in OURS:
        last = min(int(frames[-1]), run.last_frame)
        shot = shot_from(keys | OURS[side] | {"to": last, "speed": last / frames[-1], "size": "{}x{}".format(*SIZE_PX)})
        opening = shot_from(keys | OURS[side] | {"to": 1})
        finish(export_film(FilmRequest(shot=opening, output=path, at_hand={origin: run})))

        def film() -> object:
            film = finish(export_film(FilmRequest(shot=shot, output=path, at_hand={origin: run})))
            assert f" {count} frames" in film.summary

    else:
        shadows = "no shadows" not in side
        if scene_name == "fading":
            picture = fading_peer(scene, run, shadows=shadows)
        else:
            picture = adroit_peer(scene, run, keys.get("camera", ""), shadows=shadows)
        picture(0)

        def film() -> object:
            with writing(path, SIZE_PX, FPS) as write:
                for index, frame in enumerate(frames * min(run.last_frame / frames[-1], 1)):
                    write(index, picture(frame))

    wall_s, cpu_s = time.perf_counter(), time.process_time()
    film()
    return {
        "fps": count / (time.perf_counter() - wall_s),
        "cpu_ms": 1000 * (time.process_time() - cpu_s) / count,
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def in_process(scene_name: str, side: str, count: int, path: Path) -> dict[str, float]:
    command = [sys.executable, __file__, "--scene", scene_name, "--side", side]
    command += ["--frames", str(count), "--output", str(path)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()[-1])


def record_field(name: str, path: Path) -> float:
    """Records a field's runs, and returns how long the part to film lasts at normal speed."""
    source, agent, last_frame = FIELDS[name]
    scene = registry.open_scene(source)
    with open_policy(agent, scene) as player, EditableRecording.open(path, missing_ok=True) as recording:
        for seed in range(FIELD_RUNS):
            runner = Runner.start(scene, seed, player.name)
            for _ in take_turns(runner, player):
                if runner.frame >= last_frame:
                    break
            recording.add(runner.run)
        recording.save()
    return last_frame * scene.describe().frame_s


def render_cpu_s(recording: Path, words: list[str], length_s: float, count: int) -> float:
    """The CPU time of a `playhead render` that spreads `count` pictures over the runs."""
    command = [sys.executable, "-m", "playhead.app", "render", str(recording), *words, "--look", "studio"]
    command += ["--speed", str(length_s * FPS / (count - 1)), "-o", str(recording.with_suffix(".mp4"))]
    before = os.times()
    said = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    after = os.times()
    assert f" {count} frames" in said, said
    return after.children_user + after.children_system - before.children_user - before.children_system


def compare_fields(names: list[str], count: int, rounds: int) -> None:
    print(f"{'':10}{'CPU ms a frame':>20}{'':8}{'CPU s to start':>20}")
    print(f"{'':10}{'one':>10}{'field':>10}{'ratio':>8}{'one':>10}{'field':>10}")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "runs.playhead"
            length_s, last = record_field(name, path), ["--to", str(FIELDS[name][2])]
            sides = ["--run", "0", *last], ["--run", "all", "--together", "field", *last]
            for words in sides:  # This fills the driver's cache of shaders.
                render_cpu_s(path, words, length_s, 2)
            times_s = [
                [[render_cpu_s(path, words, length_s, frames) for frames in (2, count)] for words in sides]
                for _ in range(rounds)
            ]
        starts_s, wholes_s = np.median(times_s, axis=0).T
        one_ms, field_ms = 1000 * (wholes_s - starts_s) / (count - 2)
        print(
            f"{name:10}{one_ms:10.1f}{field_ms:10.1f}{field_ms / one_ms:6.2f} x{starts_s[0]:10.2f}{starts_s[1]:10.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scene", choices=SCENES, default="fading")
    parser.add_argument("--field", nargs="*", choices=FIELDS, help="Compare a field of 100 runs with one run.")
    parser.add_argument("--frames", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-memory", action="store_true", help="Skip the memory measurements.")
    parser.add_argument("--quick", action="store_true", help="Only studio and the peer with shadows, and no memory.")
    parser.add_argument("--side", help=argparse.SUPPRESS)
    parser.add_argument("--output", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.side:
        print(json.dumps(measure(options.scene, options.side, options.frames, options.output)))
        return
    from playhead.renderers.gl.offscreen import gl_info

    print(f"{gl_info()['renderer']}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    if options.field is not None:
        compare_fields(options.field or list(FIELDS), options.frames, options.rounds)
        return
    print(f"{SCENES[options.scene]['source']}, {options.frames} frames, x264 {dict(MP4.options['good'])}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "film.mp4"
        sides = [side for side in (*OURS, *PEERS) if not options.quick or side in ("studio", PEERS[0])]
        counts = dict.fromkeys(sides, int(options.frames)) | {"studio, best": min(options.frames, BLURRED_FRAMES)}
        rounds = [
            {side: in_process(options.scene, side, counts[side], path) for side in sides} for _ in range(options.rounds)
        ]
        print(f"{'':30}{'frames/s':>10}{'CPU ms':>10}   times as fast as {PEERS[0]}, by wall and by CPU")
        for side in sides:
            fps, cpu_ms = (statistics.median(each[side][key] for each in rounds) for key in ("fps", "cpu_ms"))
            by_wall = statistics.median(each[side]["fps"] / each[PEERS[0]]["fps"] for each in rounds)
            by_cpu = statistics.median(each[PEERS[0]]["cpu_ms"] / each[side]["cpu_ms"] for each in rounds)
            print(f"{side:30}{fps:10.1f}{cpu_ms:10.1f}{by_wall:14.2f} x{by_cpu:13.2f} x")
        for suffix in () if options.no_memory or options.quick else (".mp4", ".webm"):
            short, long = (
                in_process(options.scene, "studio", count, path.with_suffix(suffix))["peak_mb"] for count in (120, 1200)
            )
            print(
                f"Peak memory, {suffix}: {short:.0f} MB for 120 frames, {long:.0f} MB for 1200 ({long / short:.2f} x)"
            )


if __name__ == "__main__":
    main()
