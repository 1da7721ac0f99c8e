"""DQN's and DQN-O's cross-template scores, with each fold's settings chosen on that fold's dev templates alone.

For each fold it trains every candidate on the train templates and scores it on dev. It then trains the winner on train
and dev, and scores that once on test. All work is done by `playhead train` and `playhead eval`. Repeat the command to
resume: the outcome table and the networks are kept.
"""

import argparse
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

SETUP = "ball_cross_template"


class Settings(NamedTuple):
    width: int
    steps: int


def playhead(verb: str, agent: object, fold: int, output: Path, options: dict[str, object]) -> dict[str, Any]:
    """The command's summary."""
    words = [verb, SETUP, "--agent", agent, "--fold", fold, "-o", output, "--json"]
    words += [word for key, value in options.items() for word in ("--set", f"{key}={value}")]
    done = subprocess.run([sys.executable, "-m", "playhead.app", *map(str, words)], stdout=subprocess.PIPE, check=False)
    if done.returncode:
        sys.exit(done.returncode)
    return json.loads(done.stdout.splitlines()[-1])


def auccess(arguments: argparse.Namespace, fold: int, split: str, settings: Settings, updates: int) -> float:
    """With no updates, DQN-O is DQN."""
    shared = {"split": split, "tasks": arguments.tasks, "actions": arguments.actions}
    folder = arguments.output / f"fold{fold}-{split}-width{settings.width}-steps{settings.steps}"
    agent = playhead("train", "dqn-o", fold, folder, shared | settings._asdict())["agent"]
    with tempfile.TemporaryDirectory() as scratch:
        options = shared | {"updates": updates, "details": "false"}
        return playhead("eval", agent, fold, Path(scratch) / "runs.playhead", options)["auccess"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True, help="a folder for the networks")
    parser.add_argument("--folds", type=int, nargs="+", default=range(10))
    parser.add_argument("--widths", type=int, nargs="+", default=(32, 64, 128))
    parser.add_argument("--steps", type=int, nargs="+", default=(500, 2000, 8000))
    parser.add_argument("--updates", type=int, nargs="+", default=(1, 4, 16), help="DQN-O's, after each task")
    parser.add_argument("--tasks", type=int, default=100, help="of each template")
    parser.add_argument("--actions", type=int, default=1000)
    arguments = parser.parse_args()
    candidates = [Settings(*each) for each in itertools.product(arguments.widths, arguments.steps)]
    print("| Fold | Width | Steps | Updates | `dqn` | `dqn-o` |\n|---|---|---|---|---|---|")
    scores = []
    for fold in arguments.folds:
        best = max(candidates, key=lambda settings: auccess(arguments, fold, "dev", settings, 0))
        updates = max(arguments.updates, key=lambda count: auccess(arguments, fold, "dev", best, count))
        offline, online = (auccess(arguments, fold, "test", best, count) for count in (0, updates))
        print(f"| {fold} | {best.width} | {best.steps} | {updates} | {offline:.1f} | {online:.1f} |", flush=True)
        scores.append((offline, online))
    means = (f"{statistics.mean(each):.1f} ± {statistics.pstdev(each):.1f}" for each in zip(*scores, strict=True))
    print("| Mean | | | | {} | {} |".format(*means))


if __name__ == "__main__":
    main()
