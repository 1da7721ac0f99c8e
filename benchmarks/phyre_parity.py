"""Compares the official tasks with the real package: first grid, features, self-solving, validity, verdicts, frames.

It needs the official tasks: `playhead tasks install`.
"""

import argparse
from collections import Counter

import numpy as np
from phyre_peer import Peer, checksum
from playhead.sim import phyre
from playhead.sim.phyre.world import actions, judge
from playhead.sim.phyre.world.task import TIERS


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
    parser.add_argument("--every", type=int, default=11, help="take every Nth task; all 5,000 need 3 GB of memory")
    arguments = parser.parse_args()
    tasks = [phyre.load_task(task_id, engine="box2d") for task_id in phyre.task_ids()[:: arguments.every]]
    peer = Peer(arguments.phyre_python, {tier: [task.id for task in tasks if task.tier == tier] for tier in TIERS})
    rng = np.random.default_rng(0)
    same, total = Counter[str](), Counter[str]()

    def count(name: str, agrees: object) -> None:
        same[name] += int(np.sum(agrees))
        total[name] += np.size(agrees)

    for task in tasks:
        tried = np.concatenate([actions.random_actions(task, 1, rng), grazing_actions(task, 2, rng)])
        theirs = peer.ask(task.id, task.tier, tried.tolist(), need_images=True)
        ours, statuses = judge.verdicts(task, tried), np.array(theirs["statuses"])
        count("first grid", checksum(phyre.observe(task)) == theirs["grid"])
        count("features, within 1e-6", np.allclose(phyre.object_features(task), theirs["features"], 0, 1e-6))
        count("not solved with no ball", not judge.solves(task))
        count("validity of grazing balls", (ours[1:] == 0) == (statuses[1:] == 0))
        count("verdict of a random ball", ours[0] == statuses[0])
        frames = map(checksum, phyre.frames(phyre.simulate(task, tried[0])))
        count("its intermediate grids", [a == b for a, b in zip(frames, theirs["frames"][0], strict=False)])
    peer.close()
    for name in total:
        print(f"{name:28} {same[name]:6} of {total[name]:6}  {same[name] / total[name]:.2%}")


if __name__ == "__main__":
    main()
