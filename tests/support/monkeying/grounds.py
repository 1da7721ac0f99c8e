"""Where the monkey is put down, and the files that it finds there."""

import contextlib
import io
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
from agents import rememberers
from films import write_video
from PIL import Image
from places import STORED_FORMATS
from playhead.app.cli import run_command
from playhead.sim import play, write_recording


class Ground(NamedTuple):
    target: str  # An address, a file of `furnish`, or nothing for the library.
    workspace: str
    opening: str = ""  # For `inside.begin`.


GROUNDS = (
    Ground("phyre/nudge:000", "play"),
    Ground("games.playhead", "debug", "diagnose.choose"),
    Ground("recording-v1.playhead", "film"),
    Ground("gym/Hopper-v5,max_episode_steps=60", "debug"),
    Ground("phyre/lever:000", "play", "phyre.edit"),
    Ground("memory.playhead", "debug"),
    Ground("video.mp4", "film"),
    Ground("stacky/random", "play"),
    Ground("sweep.playhead", "debug"),
    Ground("fading/point-easy1", "play", "fading.challenge"),
    Ground("hosted-v2.playhead", "film", "film.picture"),
    Ground("gym/FrozenLake-v1", "play"),
    Ground("", "play"),
    Ground("phyre/rendezvous:001", "debug"),
    Ground("games.playhead", "film", "film.export"),
    Ground("fading/car-easy2", "debug", "fading.edit"),
    Ground("pack-v1.json", "play", "phyre.pack"),
    Ground("gym/CartPole-v1", "debug"),
    Ground("memory.playhead", "film"),
    Ground("stacky/original", "play", "stacky.design"),
    Ground("training", "debug"),
    Ground("fading/ant-hard1", "play"),
    Ground("story.toml", "film"),
    Ground("case-v2.playhead", "debug"),
    Ground("phyre/nudge:001", "debug", "phyre.new"),
    Ground("gym/InvertedPendulum-v5", "play"),
    Ground("hosted-v2.playhead", "debug"),
    Ground("stacky/random", "debug"),
    Ground("take-overs-v1.playhead", "debug"),
    Ground("games.playhead", "debug", "diagnose"),
    Ground("field.toml", "film"),
    Ground("games.playhead", "debug", "compare"),
    Ground("field.toml", "film", "print"),
    Ground("memory.playhead", "debug", "memory.probe"),
    Ground("memory.playhead", "debug", "compare"),
    Ground("gym/Pendulum-v1", "debug", "gym.open"),
)
_STORED = """recording-v1.playhead hosted/hosted-v2.playhead packs/pack-v1.json cases/case-v2.playhead puzzle-v1.json
sharing/take-overs-v1.playhead second_release/story.toml second_release/story-runs.playhead runs-v1.npz
second_release/trained/stacky-ppo.npz fading-layout-v1.json stacky-brief-v1.json"""

_FIELD = """format = "playhead-shot"
version = 3
source = "games.playhead"
together = "field"
logo = "logo.png"
size = "320x180"
tile = [{ run = 0 }, { run = 1 }, { run = 2 }, { run = 3 }]
"""


def furnish(folder):
    """Fills a folder with the files that cost little to make."""
    folder.mkdir(parents=True)
    for name in _STORED.split():
        shutil.copy(STORED_FORMATS / name, folder)
    shutil.copy(rememberers.__file__, folder)
    pictures = np.random.default_rng(0).integers(0, 255, (12, 48, 64, 3), np.uint8)
    Image.fromarray(pictures[0]).save(folder / "logo.png")
    write_video(folder / "video.mp4", pictures)
    write_recording(folder / "games.playhead", [play("stacky/random", "random", seed) for seed in range(4)])
    (folder / "field.toml").write_text(_FIELD)
    (folder / "training").mkdir()
    rows = (f"{step * 100},{np.sin(step)}\n" for step in range(50))
    (folder / "training" / "progress.csv").write_text("time/total_timesteps,rollout/ep_rew_mean\n" + "".join(rows))


def prepare(folder: Path, target):
    """Makes a costly file when it is first needed."""
    path = folder / target
    if target == "memory.playhead" and not path.exists():
        agent, name = rememberers.Forgetter(forgets_at=40), "rememberers.py:Forgetter"
        write_recording(path, [rememberers.short_run(agent, seed, name=name) for seed in range(5)])
    if target == "sweep.playhead" and not path.exists():
        words = ["stacky/random", "--agent", "random", "--sweep", "z=0,1,2", "--episodes", "2", "-o", str(path)]
        with contextlib.redirect_stdout(said := io.StringIO()), contextlib.redirect_stderr(said):
            assert run_command(["eval", *words]) == 0, said.getvalue()
