"""Compares the official tasks with the real package, with `==`: validity, verdicts, and every step's poses and grid.

Our side is the stand-in that `playhead exec` gives a script. It needs the official tasks: `playhead tasks install`.
"""

import argparse
from collections import Counter

import numpy as np
from phyre_peer import Peer, answer
from playhead.sim import phyre
from playhead.sim.compat.phyre.simulator import initialize_simulator
from playhead.sim.phyre.world import actions, judge


def grazing_actions(task: phyre.Task, count: int, rng: np.random.Generator) -> np.ndarray:
    """Of 2,000 random actions, those closest to exactly touching a body, where validity is hardest to get right."""
    drawn = rng.random((2000, 3 * task.balls))
    drawn = drawn[np.isin(actions.faults(task, drawn), (0, actions.REASONS.index("occlusion")))]
    balls = actions.to_pixels(drawn)[:, 0]
    clearance = actions.outlines(task).nearest(balls[:, :2])[0] - balls[:, 2]
    return drawn[np.argsort(np.where(clearance == 0, 1e-3, np.abs(clearance)))[:count]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--phyre-python", required=True, help="a Python 3.9 that has phyre 0.2.2")
    parser.add_argument("--every", type=int, default=1, help="take every Nth task")
    arguments = parser.parse_args()
    ids, rng = phyre.task_ids()[:: arguments.every], np.random.default_rng(0)
    same, total = Counter[str](), Counter[str]()

    def count(name: str, ours: list, theirs: list) -> None:
        same[name] += sum(a == b for a, b in zip(ours, theirs, strict=False))
        total[name] += max(len(ours), len(theirs))

    peer = Peer(arguments.phyre_python)
    for task in map(phyre.load_task, ids):
        simulator = initialize_simulator([task.id], task.tier)
        action, options = actions.random_actions(task, 1, rng).tolist(), {"need_featurized_objects": True, "stride": 1}
        ours = answer(simulator, 0, action, need_images=True, **options)
        theirs = peer.ask(task.id, task.tier, action, need_images=True, **options)
        count("first grid and features", [ours["start"]], [theirs["start"]])
        count("verdict of a random action", ours["statuses"], theirs["statuses"])
        count("its poses, by step", ours["features"][0], theirs["features"][0])
        count("its grids, by step", ours["frames"][0], theirs["frames"][0])
        tried = np.concatenate([actions.random_actions(task, 2, rng), grazing_actions(task, 2, rng)])
        theirs = peer.ask(task.id, task.tier, tried.tolist())
        count("statuses in bulk, half grazing", judge.verdicts(task, tried).tolist(), theirs["statuses"])
    peer.close()
    for name in total:
        print(f"{name:32} {same[name]:9,} of {total[name]:9,}")


if __name__ == "__main__":
    main()
