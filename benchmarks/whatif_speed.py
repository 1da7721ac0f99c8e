"""`whatif` against the time to play one episode of the same agent, and what `hunt` finds against random seeds.

python benchmarks/whatif_speed.py [--hunt SEED ...]
python benchmarks/whatif_speed.py --against PYTHON [--tasks 50]

`--against` times whole answers on official PHYRE tasks, here and in an interpreter with another release.
"""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np
from playhead.sim import hunt, phyre, play, registry, whatif
from playhead.sim.debug.whatif import answering

SEEKER = f"{Path(__file__).parents[1] / 'examples' / '01_callable_agent.py'}:GoalSeeker"
CASES = (
    ("fading/point-easy1", SEEKER),
    ("fading/car-easy2", "reactive"),
    ("stacky/random", "best"),
    ("stacky/random", "greedy"),
    ("phyre/bank-shot:000", "random"),
)


def ratios(address: str, agent: str, seed: int) -> tuple[float, float] | None:
    """For the run's last failure, in CPU time: its point of no return, and its whole answer."""
    scene, start_s = registry.open_scene(address), time.process_time()
    run = play(scene, agent, seed)
    episode_s = time.process_time() - start_s
    if not (listed := [each for each in scene.incidents(run) if each.is_listed]):
        return None
    start_s, rescue_s = time.process_time(), 0.0
    for progress in answering(run, listed[-1].frame, agent):
        rescue_s = rescue_s or bool(progress.partial.rescue) * (time.process_time() - start_s)
    return rescue_s / episode_s, (time.process_time() - start_s) / episode_s


def official_answers(count: int, seed: int) -> list[tuple[str, float, bool, bool]]:
    """Asks about a random miss on a task of each of some templates. Gives the CPU seconds, and what was found."""
    templates: dict[str, list[str]] = {}
    for task_id in phyre.task_ids():
        templates.setdefault(task_id.partition(":")[0], []).append(task_id)
    rng = np.random.default_rng(seed)
    chosen = [str(rng.choice(templates[name])) for name in rng.permutation(sorted(templates))[:count]]
    whatif(play("phyre/00000:000", "random"))  # Loads the libraries.
    found = []
    for task_id in sorted(chosen):
        attempts = (play(f"phyre/{task_id}", "random", int(each)) for each in rng.integers(10**6, size=100))
        run = next(each for each in attempts if each.outcome == "unsolved")
        start_s = time.process_time()
        (answer,) = whatif(run)
        spent_s = time.process_time() - start_s
        found.append((task_id, spent_s, answer.rescue_run is not None, answer.fix_run is not None))
    return found


def compare_releases(python: str, count: int, seed: int) -> None:
    """Prints how much faster whole answers on official tasks are than in another release, and what each finds."""
    command = [python, __file__, "--times", "--tasks", str(count), "--seed", str(seed)]
    theirs = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    ours = official_answers(count, seed)
    for (task_id, own_s, *_), (_, their_s, *_) in zip(ours, theirs, strict=True):
        print(f"{task_id}: {own_s:.2f} s against {their_s:.2f} s, {their_s / own_s:.1f} x as fast")
    for name, rows in (("this release", ours), ("the other", theirs)):
        _, seconds, rescues, fixes = map(list, zip(*rows, strict=True))
        print(f"{name}: {sum(seconds):.1f} s, with {sum(rescues)} last chances and {sum(fixes)} fixes in {len(rows)}")
    gains = [other[1] / own[1] for own, other in zip(ours, theirs, strict=True)]
    in_all = sum(row[1] for row in theirs) / sum(row[1] for row in ours)
    print(f"{in_all:.1f} x as fast in all; median {statistics.median(gains):.1f} x, least {min(gains):.1f} x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hunt", type=int, nargs="+", default=(), metavar="SEED", help="Hunt instead, with each seed.")
    parser.add_argument("--against", metavar="PYTHON", help="Compare with the release that this interpreter has.")
    parser.add_argument("--tasks", type=int, default=50, help="How many official templates. 12 is a quick look.")
    parser.add_argument("--seed", type=int, default=0, help="Chooses the official tasks and the attempts.")
    parser.add_argument("--times", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.times:
        print(json.dumps(official_answers(options.tasks, options.seed)))
        return
    if options.against:
        compare_releases(options.against, options.tasks, options.seed)
        return
    seeds = options.hunt
    for address, agent in () if seeds else CASES:
        play(address, agent)  # Loads the libraries.
        found = [each for seed in range(1, 6) if (each := ratios(address, agent, seed))]
        rescue, whole = (
            f"{statistics.median(each):.2g} x (at most {max(each):.2g})" for each in zip(*found, strict=True)
        )
        print(f"{address}, {agent.rpartition(':')[2]}: point of no return {rescue}, all answers {whole}", flush=True)
    if seeds:
        worst = max(play("fading/point-easy1", SEEKER, seed).total_cost for seed in range(200))
    for seed in seeds:
        cost = hunt("fading/point-easy1", SEEKER, seed=seed).finds[0].run.total_cost
        print(f"hunt with seed {seed}: cost {cost:g}, {cost / worst:.2f} x the worst of 200 random seeds ({worst:g})")


if __name__ == "__main__":
    main()
