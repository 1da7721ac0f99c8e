"""What every scene promises, as checks that need no test framework. Shared code relies on all of it."""

import copy
import dataclasses
import functools
import itertools
import pickle
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .. import debug, registry
from ..core import abilities
from ..core.errors import InputError, PlayheadError
from ..core.run import Run
from ..core.runner import CHECKPOINT_STEPS, Runner
from ..core.scene import Scene
from ..core.view import View
from ..debug.incidents.failures import KnowsFailure, recorded_steps
from ..debug.incidents.observations import flat_observation
from ..exchange.opening import open_file
from ..policies.loading import load_agent
from ..recordings.writer import write_recording

_STEPS = CHECKPOINT_STEPS + 12  # Far enough to pass a checkpoint.
_SEED = 7
_MOST_STEPS_TO_AN_ENDING = 1000


class ContractError(PlayheadError, AssertionError):
    """A scene breaks what every scene promises."""


def check_contract(address: str) -> list[str]:
    """Tests that the scene at an address keeps every promise that Playhead relies on, and returns those promises.

    Raises:
        ContractError: It lists each promise that is broken, and how.
    """
    sample = SceneSample(address)
    broken: dict[str, Exception] = {}
    for promise, check in CHECKS.items():
        try:
            check(sample)
        except Exception as error:  # A scene that raises breaks the promise too.
            broken[promise] = error
    if not broken:
        return list(CHECKS)
    lines = [f"{address} breaks {len(broken)} of the {len(CHECKS)} promises of a scene."]
    for promise, error in broken.items():
        how = str(error) if isinstance(error, ContractError) else f"It raised {type(error).__name__}: {error}"
        lines.append(f"- {promise}. {how}")
    raise ContractError("\n".join(lines)) from next(iter(broken.values()))


class SceneSample:
    """A short random run of one scene, with what was observed before each step, for the checks to compare with.

    Attributes:
        scene: Another copy of the scene. The checks share it, so each finds it in whatever state the last one left.
    """

    def __init__(self, address: str) -> None:
        """Builds the scene at an address twice, and plays the run on one of them."""
        self.address, self.scene = address, registry.open_scene(address)
        self.run, self.observations = _play_randomly(registry.open_scene(address), _SEED)


def _check_seeds(sample: SceneSample) -> None:
    """Checks that a seed gives the same run on a scene that has been used, and that another seed gives another."""
    other, _ = _play_randomly(sample.scene, _SEED + 1)
    again, observed_again = _play_randomly(sample.scene, _SEED)
    _require_same_run(again, sample.run, f"The seed {_SEED} was played twice")
    _require(_exact(observed_again) == _exact(sample.observations), "The observations differed the second time.")
    _require(debug.first_difference(sample.run, other) is not None, "Another seed and other actions gave the same run.")


def _check_restoring(sample: SceneSample) -> None:
    """Checks that a branch which repeats the run's actions is the run, from each of several frames."""
    run, scene = sample.run, sample.scene
    frames = {0, 1, run.last_frame // 3, CHECKPOINT_STEPS, CHECKPOINT_STEPS + 1, run.last_frame}
    for frame in sorted(frame for frame in frames if frame <= run.last_frame):
        _require_same_run(debug.branch(run, frame, scene=scene), run, f"The actions were repeated from frame {frame}")
        if (step := run.step_at(frame)) < len(run.steps):
            scene.restore(run, run.decision_frame(frame))
            is_same = _exact(scene.observe()) == _exact(sample.observations[step])
            _require(is_same, f"After `restore` to frame {frame}, `observe` gave another observation.")


def _check_saving(sample: SceneSample) -> None:
    """Checks that a run comes back whole from a file and from a pickle, and can then be branched and verified."""
    run = sample.run
    with tempfile.TemporaryDirectory() as folder:
        write_recording(Path(folder, "run.playhead"), [run])
        with open_file(Path(folder, "run.playhead")) as recording:
            loaded = recording.load(0)
    _require(_contents(loaded) == _contents(run), "The run differed after it was saved and loaded.")
    _require(_contents(pickle.loads(pickle.dumps(run))) == _contents(run), "The run differed after it was pickled.")
    scene = registry.build(loaded.spec)
    branch = debug.branch(loaded, max(loaded.last_frame - 3, 0), scene=scene)
    _require_same_run(branch, run, "The loaded run was branched near its end")
    verification = debug.verify(loaded, scene=scene)
    _require(verification.matches, verification.text)


def _check_arrays_are_fresh(sample: SceneSample) -> None:
    """Checks that writing into the arrays that a scene returns or is given changes neither the scene nor the run."""
    run, scene = copy.deepcopy(sample.run), sample.scene
    _overwrite(scene.reset(_SEED))
    for step in range(min(len(run.steps), 3)):
        for returned in (scene.observe(), scene.checkpoint(), scene.recall(run, run.start_frame(step))):
            _overwrite(returned)
        is_same = _exact(scene.observe()) == _exact(sample.observations[step])
        _require(is_same, "Writing into an array that the scene had returned changed its state. Return copies.")
        action = np.array(run.action_at(step))
        frames = scene.act(action).frames
        recorded = sample.run.frames.arrays(run.start_frame(step) + 1, run.end_frames[step] + 1)
        _require(_exact(frames) == _exact(recorded), f"Step {step} gave other frames than it did in the run.")
        _overwrite(frames)
        _overwrite(action)
    scene.restore(run, 0)
    scene.act(np.array(run.action_at(0)))
    _require(_contents(run) == _contents(sample.run), "The scene shares an array with the run. Copy what you read.")


def _check_drawing(sample: SceneSample) -> None:
    """Checks that frames are drawn alike in any order and by any copy of the scene, and that they show a change."""
    run, fresh, info = sample.run, registry.open_scene(sample.address), sample.scene.describe()
    overlays = {overlay.name: 0.8 for overlay in info.overlays if overlay.name != "depth"}  # It hides the others.
    everything = View(camera=(info.cameras or ("",))[-1], overlays=overlays)
    frames = [0, 0.5, run.last_frame // 2, run.last_frame]
    for view in (info.default_view(), everything):
        forwards = [_exact(sample.scene.draw(run, frame, view)) for frame in frames]
        backwards = [_exact(fresh.draw(run, frame, view)) for frame in reversed(frames)]
        _require(forwards == backwards[::-1], "`draw` gave another picture of a frame. It must not read live state.")
        _require(forwards[0] != forwards[-1], "`draw` gave the same picture of the first frame and the last.")


def _check_looking(sample: SceneSample) -> None:
    """Checks that drawing and explaining a run give sound answers, and change neither it nor an episode under way."""
    run, scene, last = copy.deepcopy(sample.run), sample.scene, sample.run.last_frame
    runner = Runner.start(scene, _SEED)
    scene.draw(run, last, View(overlays={overlay.name: 1.0 for overlay in scene.describe().overlays}))
    scene.recall(run, last)
    if isinstance(scene, abilities.Marks):
        marked = [marker.frame for marker in scene.markers(run)]
        _require(marked == sorted(marked), "`markers` are not in frame order.")
        _require(all(0 <= frame <= last for frame in marked), "A marker lies outside the run.")
    if isinstance(scene, abilities.Explains):
        scene.failure(run)
        for finding in itertools.islice(scene.explain(run), 1):
            _require(0 <= finding.frame <= last and bool(finding.text), "A finding is empty or outside the run.")
    if isinstance(scene, abilities.ShowsObservation):
        scene.draw_observation(run, last, View())
    if isinstance(scene, abilities.Inspectable) and (found := scene.history(run, 0)):
        lengths = {len(series) for series in found.series.values()}
        _require(lengths <= {run.frame_count}, "A series of `history` does not have one value for each frame.")
    list(runner.repeat(run))
    _require_same_run(runner.run, sample.run, "An episode went on after `draw`, `recall` and the like were called")
    _require(_contents(run) == _contents(sample.run), "Looking at a run changed it.")


def _check_description(sample: SceneSample) -> None:
    """Checks that `describe` agrees with the address, the actions and the observations, and `recall` with `observe`."""
    run, scene, info = sample.run, sample.scene, sample.scene.describe()
    described = registry.open_scene(info.spec.address).describe().spec
    _require(info.spec == run.spec == described, f"Its own address, {info.spec.address}, names another scene.")
    size = run.actions[0].size
    _require(len(info.action_names) in (0, size), f"An action has {size} numbers, and not as many `action_names`.")
    size = flat_observation(scene, sample.observations[0]).size
    fields_end = info.observation_fields[-1].stop if info.observation_fields else size
    _require(fields_end == size, f"An observation has {size} numbers, and `observation_fields` end at {fields_end}.")
    for step in (0, len(sample.observations) - 1):
        observed, recalled = sample.observations[step], scene.recall(run, run.start_frame(step))
        _require(observed in info.observation_space, f"The observation at step {step} is not in `observation_space`.")
        is_close = np.allclose(flat_observation(scene, recalled), flat_observation(scene, observed), 1e-6, 1e-9)
        _require(is_close, f"At step {step}, `recall` gives another observation than `observe` did.")


def _check_bad_actions(sample: SceneSample) -> None:
    """Checks that actions of the wrong shape or type are refused, and that the episode then goes on unharmed."""
    runner = Runner.start(sample.scene, _SEED)
    for action in ([], np.ravel(sample.run.actions[0])[:-1], "left", None):
        try:
            runner.act(action)  # pyright: ignore[reportArgumentType]
        except InputError:
            continue
        raise ContractError(f"The action {action!r} was taken. Raise `InputError`.")
    list(runner.repeat(sample.run))
    _require_same_run(runner.run, sample.run, "An episode went on after bad actions")


def _check_failure_test(sample: SceneSample) -> None:
    """Checks that `failure_in`, if the scene has it, says the same of each step when it is live and when recorded."""
    scene = sample.scene
    if not isinstance(scene, KnowsFailure):
        return
    agent, runner, live_kinds = load_agent("random", scene), Runner.start(scene, _SEED), []
    agent.reset(_SEED)
    while not runner.run.is_finished and len(live_kinds) < _MOST_STEPS_TO_AN_ENDING:
        live_kinds.append(scene.failure_in(runner.act(*agent.act(scene.observe()))))
    scene.reset(_SEED + 1)
    for step, (live, transition) in enumerate(zip(live_kinds, recorded_steps(runner.run), strict=True)):
        _require(isinstance(live, str), f'`failure_in` returned {live!r}. Return the kind of failure, or "" for none.')
        later = scene.failure_in(transition)
        _require(later == live, f"Of step {step}, `failure_in` said {live!r} and later {later!r}. Read only the step.")


CHECKS: Mapping[str, Callable[[SceneSample], None]] = {
    "The same seed gives the same run": _check_seeds,
    "Restoring and going on equals never stopping": _check_restoring,
    "Saving and loading loses nothing": _check_saving,
    "Returned arrays belong to the caller": _check_arrays_are_fresh,
    "A picture depends only on the run, the frame and the view": _check_drawing,
    "Looking at a run disturbs neither it nor the live state": _check_looking,
    "Observations and actions fit their description": _check_description,
    "A bad action leaves the state untouched": _check_bad_actions,
    "The test of failure reads only the step": _check_failure_test,
}


def _play_randomly(scene: Scene, seed: int) -> tuple[Run, list[Any]]:
    """Plays a few steps with random actions, and returns the run and what was observed before each step."""
    agent = load_agent("random", scene)
    agent.reset(seed)
    runner, observations = Runner.start(scene, seed, "random"), []
    while not runner.run.is_finished and len(observations) < _STEPS:
        observations.append(copy.deepcopy(scene.observe()))
        runner.act(*agent.act(scene.observe()))
    return runner.run, observations


def _require(holds: bool, fault: str) -> None:
    """Raises `ContractError` with the sentence `fault`, unless a condition holds."""
    if not holds:
        raise ContractError(fault)


def _require_same_run(played: Run, original: Run, what_was_done: str) -> None:
    """Raises `ContractError`, saying what was done and where they part, unless two runs have the same history."""
    if (difference := debug.first_difference(original, played)) is not None:
        raise ContractError(f"{what_was_done}. {debug.describe_difference(difference)}")
    history = functools.partial(_contents, names=("spec", "seed", "frames", "steps", "outcome", "edits"))
    _require(history(played) == history(original), f"{what_was_done}, and the runs differ in their types or edits.")


def _contents(run: Run, names: tuple[str, ...] | None = None) -> dict[str, Any]:
    """Returns the named parts of a run, or all of them, in a form that `==` compares bit for bit."""
    parts = vars(run) | {"frames": run.frames.arrays(), "steps": run.steps.arrays(), "assets": list(run.assets)}
    return {name: _exact(parts[name]) for name in names or parts}


def _exact(value: Any) -> Any:
    """Turns a drawing, an observation or the like into plain data that `==` compares bit for bit."""
    if dataclasses.is_dataclass(value):
        return type(value).__name__, _exact(vars(value))
    if isinstance(value, Mapping):
        return {key: _exact(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_exact(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.str, value.shape, value.tobytes()
    return value


def _overwrite(value: Any) -> None:
    """Fills an array, or each array of a mapping, with ones. Anything else is left alone."""
    for array in value.values() if isinstance(value, Mapping) else [value]:
        if isinstance(array, np.ndarray) and array.flags.writeable:
            array[...] = 1
