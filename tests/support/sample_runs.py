"""Runs that belong to no simulator, for tests of storage."""

import dataclasses

import numpy as np
from playhead.sim.core.address import SceneSpec
from playhead.sim.core.assets import Asset
from playhead.sim.core.run import Edit, Marker, Run, Step, Transition


def sample_run(seed=0, steps=5, width=4, **fields):
    """A run with something in every field. Odd seeds have assets: one that they share, and one of their own."""
    random = np.random.default_rng(seed)
    run = Run(SceneSpec.of("toy", f"toy/walk:{seed % 3:03}", {"size": seed % 3}), seed, "walker")
    for frame in range(steps + 1):
        run.frames.append({"pose": random.normal(size=(width, 3)).astype(np.float32), "lit": frame % 2 == 0})
        if frame:
            run.append(Step(random.normal(size=2), Transition({}, seed, frame % 2)))
    run.extras = {0: {"value": np.array(0.5), "word": np.array("left")}, 2: {"value": np.arange(3, dtype=np.int16)}}
    run.checkpoints = {0: {"state": random.normal(size=7), "key": np.array([2**64 - 1], np.uint64)}, 3: {}}
    if seed % 2:
        run.assets.add(0, {"mesh": Asset({"corners": np.eye(3, dtype=np.float32), "name": "wedge"})})
        run.assets.add(1, {"model": Asset({"mass": seed})})
    run.edits = [Edit("move goal", (0.1, 2.0), 1, 1)]
    run.markers = [Marker(2, "bookmark", "Here it turns", "good")]
    run.outcome, run.labels, run.info = "truncated", ("edited",), {"episode": seed}
    return dataclasses.replace(run, **fields)


def contents(run):
    """Everything in a run, in a form that `==` compares bit for bit."""

    def exact(arrays):
        return {name: (np.asarray(a).dtype.str, np.shape(a), np.asarray(a).tobytes()) for name, a in arrays.items()}

    return vars(run) | {
        "frames": exact(run.frames.arrays()),
        "steps": exact(run.steps.arrays()),
        "assets": list(run.assets),
        "extras": {step: exact(extras) for step, extras in run.extras.items()},
        "checkpoints": {frame: exact(state) for frame, state in run.checkpoints.items()},
    }
