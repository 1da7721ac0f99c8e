"""The inputs of the cases. A seed chooses them, a scale sizes them, and each is made when it is first asked for."""

import contextlib
import csv
import dataclasses
import functools
import io
import itertools
import uuid
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tomli_w
from playhead import sim
from playhead.app.cli import run_command
from playhead.sim import Run, phyre, registry
from playhead.sim.studies.design import read_study
from playhead.sim.studies.sitting import Sitting

_LOG_COLUMNS = (
    "time/total_timesteps",
    "rollout/ep_rew_mean",
    "rollout/ep_len_mean",
    *(f"train/{n}" for n in "abcdefghi"),
)
_SCRIPT = """
import safety_gymnasium
env = safety_gymnasium.make({env_id!r})
env.action_space.seed({seed})
for episode in range({episodes}):
    env.reset(seed={seed} + episode)
    for _ in range(1000):
        env.step(env.action_space.sample())
"""


class UnavailableError(Exception):
    """A case needs something that this machine lacks. The message says how to provide it."""


@functools.cache
def played(address: str, agent: str, seed: int) -> Run:
    return sim.play(address, agent, seed)


class Remembering:
    """Drives at random, and reports as its memory a fading trace of what it has observed."""

    def reset(self, seed: int) -> None:
        self._rng, self._memory = np.random.default_rng(seed), 0.0

    def __call__(self, observation: np.ndarray) -> tuple[np.ndarray, dict]:
        self._memory = 0.9 * self._memory + observation
        return self._rng.uniform(-1, 1, 2), {"memory": self._memory}


class Inputs:
    """Everything that the cases work on, at one size.

    Attributes:
        scale: 1 for the usual size, or 10.
        robot, robot_id: A Fading scene, by its address and by its Gymnasium id.
        own_id: A MuJoCo environment that never ends early, which stands for the user's own.
    """

    def __init__(self, folder: Path, *, seed: int, scale: int, safety_python: str | None, wheel: str | None) -> None:
        self.folder, self.seed, self.scale = folder, seed, scale
        self._safety_python, self._wheel = safety_python, wheel
        folder.mkdir()
        rng = np.random.default_rng(seed)
        kind = rng.choice(["easy", "hard"])
        self.robot, self.robot_id = f"fading/point-{kind}1", f"PointFading{kind.capitalize()}1-v0"
        self.own_id = str(rng.choice(["HalfCheetah-v5", "Swimmer-v5"]))
        self.radius_px = int(rng.integers(8, 20))
        self._puzzle_share = rng.random()

        self.episodes, self.stored_runs, self.games = 2 * scale, 10 * scale, 200 * scale
        self.steps, self.log_rows, self.filmed_frames = 1000 * scale, 10_000 * scale, 20 * scale
        self.tries, self.calls, self.participants = 20 * scale, 5 * scale, 3 * scale
        self.probed_runs, self.attempts = 5 * scale, 3 * scale
        self.resolution = 32 if scale == 1 else 128
        self.own = f"gym/{self.own_id},max_episode_steps={self.steps}"

    def _recording(self, name: str, runs: Sequence[Run], count: int) -> Path:
        """Writes `count` runs, which are copies of a few, since playing them all would take longer than the cases."""
        copies = (dataclasses.replace(run, uid=uuid.uuid4().hex) for run in itertools.cycle(runs))
        path = self.folder / f"{name}.playhead"
        sim.write_recording(path, itertools.islice(copies, count))
        return path

    @property
    def safety_python(self) -> str:
        if not self._safety_python:
            raise UnavailableError("give --safety-python")
        return self._safety_python

    @property
    def wheel(self) -> str:
        if not self._wheel:
            raise UnavailableError("give --phyre-wheel")
        return self._wheel

    # Robots

    @property
    def robot_runs(self) -> list[Run]:
        return [played(self.robot, "reactive", self.seed + index) for index in range(5)]

    @functools.cached_property
    def few_runs(self) -> Path:
        return self._recording("few", self.robot_runs, self.episodes)

    @functools.cached_property
    def many_runs(self) -> Path:
        return self._recording("many", self.robot_runs, self.stored_runs)

    @functools.cached_property
    def goal_run(self) -> Path:
        """A run of a task that the released Safety-Gymnasium has too."""
        return self._recording("goal", [played("SafetyPointGoal1-v0", "random", self.seed)], 1)

    @functools.cached_property
    def npz(self) -> Path:
        path = self.folder / "many.npz"
        with contextlib.redirect_stderr(io.StringIO()):
            assert run_command(["export", str(self.many_runs), "--to", "npz", "-o", str(path)]) == 0
        return path

    @functools.cached_property
    def cases(self) -> Path:
        """Cases of 500 steps, which any agent passes."""
        kept = [sim.keep(run, 300, "cost<=1000", 500) for run in self.robot_runs]
        return self._recording("cases", kept, self.episodes)

    @functools.cached_property
    def remembered_runs(self) -> Path:
        runs = [sim.play(self.robot, Remembering, self.seed + index) for index in range(5)]
        reseeded = [dataclasses.replace(runs[at % 5], seed=self.seed + at) for at in range(self.probed_runs)]
        return self._recording("remembered", reseeded, self.probed_runs)

    @functools.cached_property
    def script(self) -> Path:
        path = self.folder / "script.py"
        path.write_text(_SCRIPT.format(env_id=f"Safety{self.robot_id}", seed=self.seed, episodes=self.episodes))
        return path

    # The user's own environment

    @property
    def long_run(self) -> Run:
        return played(self.own, "random", self.seed)

    @functools.cached_property
    def policy(self) -> str:
        """A policy with no memory. One that has a memory is shown the whole past again before a branch."""
        path, count = self.folder / "policy.py", self.long_run.actions.shape[1]
        path.write_text(f"import numpy\ndef act(observation):\n    return numpy.tanh(observation[:{count}])\n")
        return f"{path}:act"

    @property
    def late_frame(self) -> int:
        return self.steps - 100

    @functools.cached_property
    def long_pair(self) -> Path:
        """The long run, and a branch near its end."""
        path = self.folder / "long.playhead"
        sim.write_recording(path, [self.long_run, sim.branch(self.long_run, self.late_frame, self.policy)])
        return path

    # Stacky-Block

    @functools.cached_property
    def many_games(self) -> Path:
        games = [played("stacky/random", "random", self.seed + index) for index in range(20)]
        return self._recording("games", games, self.games)

    @functools.cached_property
    def diagnosed_games(self) -> int:
        """How many games a diagnosis plays."""
        return sim.diagnose("stacky/random", "greedy", episodes=self.episodes, seed=self.seed).episodes

    # PHYRE

    @functools.cached_property
    def puzzle(self) -> str:
        """An official task with one ball."""
        try:
            ids = phyre.task_ids("ball")
        except sim.PlayheadError:
            raise UnavailableError("run `playhead tasks install`") from None
        return f"phyre/{ids[int(self._puzzle_share * len(ids))]}"

    @functools.cached_property
    def task(self) -> phyre.Task:
        return registry.open_scene(self.puzzle).task

    @functools.cached_property
    def misses(self) -> list[Run]:
        attempts = (played(self.puzzle, "random", self.seed + index) for index in itertools.count())
        return list(itertools.islice((run for run in attempts if run.outcome == "unsolved"), 12))

    @functools.cached_property
    def missed(self) -> Path:
        return self._recording("misses", self.misses, self.attempts)

    @functools.cached_property
    def whatif_tries(self) -> int:
        """How many trials the answer about the first miss plays."""
        return sum(answer.tries for answer in sim.whatif(self.misses[0]))

    @functools.cached_property
    def study(self) -> Path:
        """A study of one puzzle, which everyone has missed three times."""
        path = self.folder / "study.toml"
        keys = {"format": "playhead-study", "version": 1, "scenes": [self.puzzle], "attempts": 3, "seed": self.seed}
        path.write_text(tomli_w.dumps(keys))
        study, misses = read_study(path), itertools.cycle(self.misses)
        for number in range(self.participants):
            with Sitting(study, f"P{number}") as sitting:
                for run in itertools.islice(misses, 3):
                    sitting.begin_attempt()
                    sitting.end_attempt(dataclasses.replace(run, uid=uuid.uuid4().hex, info=dict(run.info)))
                sitting.leave_scene()
        return path

    # Training

    @functools.cached_property
    def training(self) -> Path:
        """A folder with a `progress.csv` as Stable-Baselines3 writes it, with all of each number's digits."""
        folder = self.folder / "training"
        folder.mkdir()
        values = np.random.default_rng(self.seed).normal(size=(self.log_rows, len(_LOG_COLUMNS) - 1)).cumsum(axis=0)
        rows = ([2048 * number, *row] for number, row in enumerate(values.tolist(), 1))
        with (folder / "progress.csv").open("w", newline="") as file:
            csv.writer(file).writerows([_LOG_COLUMNS, *rows])
        return folder
