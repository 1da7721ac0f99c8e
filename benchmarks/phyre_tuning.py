"""DQN's and DQN-O's cross-template scores, with each fold's settings chosen on that fold's dev templates alone.

For each fold it trains every candidate on the train templates and scores it on dev. It then trains the winner on train
and dev, and scores that once on all test tasks. All work is done by `playhead train` and `playhead eval`. Repeat the
command to resume: the outcome table and the networks are kept.

A template that is dev in one fold is test in another, so one choice for all folds would have seen test templates. These
are the shipped choices. They were made on an engine that differed from PHYRE in 0.6% of hard verdicts; the networks and
the test scores are from the exact one.

    Fold        0      1      2      3      4      5      6      7      8      9
    Width      32    128    128     32     32     32    128    128    128    128
    Steps    2000    500    500    500    500    500    500   2000    500    500
    Updates     8      8      8      8      2      8      8      8      8      8
    dqn      53.2   33.2   57.4   49.2   29.1   59.1   46.1   46.3   30.1   44.0
    dqn-o    72.5   51.6   72.6   69.2   52.4   66.5   55.8   69.0   43.6   54.5
"""

import argparse
import itertools
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from playhead.sim.phyre.agents.trained import shipped_path

SETUP = "ball_cross_template"
Options = dict[str, object]


def playhead(verb: str, agent: str, fold: int, output: Path, options: Options) -> dict[str, Any]:
    """Runs a command, and returns its summary."""
    words = [verb, SETUP, "--agent", agent, "--fold", str(fold), "-o", str(output), "--json"]
    words += [word for key, value in options.items() for word in ("--set", f"{key}={value}")]
    done = subprocess.run([sys.executable, "-m", "playhead.app", *words], stdout=subprocess.PIPE, check=False)
    if done.returncode:
        sys.exit(done.returncode)
    return json.loads(done.stdout.splitlines()[-1])


def train(folder: Path, fold: int, options: Options) -> str:
    """Returns the network's file."""
    name = "-".join(f"{key}-{value}" for key, value in {"fold": fold, **options}.items())
    return playhead("train", "dqn", fold, folder / name, options)["agent"]


def auccess(network: str, fold: int, options: Options) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        summary = playhead("eval", network, fold, Path(scratch) / "runs.playhead", options | {"details": "false"})
    print(f"{network} {options}: {summary['auccess']:.1f}", file=sys.stderr)
    return summary["auccess"]


def choose(arguments: argparse.Namespace, fold: int) -> Options:
    """The best width and steps for DQN, and then the best updates for DQN-O with that network. It sees no test task."""
    dev: Options = {"split": "dev", "tasks": arguments.tasks}
    sizes = itertools.product(arguments.widths, arguments.steps)
    candidates: list[Options] = [{"width": width, "steps": steps} for width, steps in sizes]
    networks = {train(arguments.output, fold, dev | each): each for each in candidates}
    best = max(networks, key=lambda network: auccess(network, fold, dev))
    updates = max(arguments.updates, key=lambda count: auccess(best, fold, dev | {"updates": count}))
    return networks[best] | {"updates": updates}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-o", "--output", type=Path, required=True, help="a folder for the networks")
    parser.add_argument("--folds", type=int, nargs="+", default=range(10))
    parser.add_argument("--widths", type=int, nargs="+", default=(32, 128))
    parser.add_argument("--steps", type=int, nargs="+", default=(500, 2000))
    parser.add_argument("--updates", type=int, nargs="+", default=(2, 8), help="DQN-O's, after each task")
    parser.add_argument("--tasks", type=int, default=100, help="of each train and dev template")
    parser.add_argument("--ship", action="store_true", help="replace the shipped networks with the winners")
    arguments = parser.parse_args()
    print("| Fold | Width | Steps | Updates | `dqn` | `dqn-o` |\n|---|---|---|---|---|---|")
    scores = []
    for fold in arguments.folds:
        chosen = choose(arguments, fold)
        network = train(arguments.output, fold, {"tasks": arguments.tasks} | chosen)
        scores.append([auccess(network, fold, {"updates": count}) for count in (0, chosen["updates"])])
        print("| {} | {} | {} | {} | {:.1f} | {:.1f} |".format(fold, *chosen.values(), *scores[-1]), flush=True)
        if arguments.ship:
            shutil.copyfile(network, shipped_path("dqn", SETUP, fold))
    if len(scores) > 1:
        means = (f"{statistics.mean(each):.1f} ± {statistics.stdev(each):.1f}" for each in zip(*scores, strict=True))
        print("| Mean | | | | {} | {} |".format(*means))


if __name__ == "__main__":
    main()
