"""`whatif` against the time to play one episode of the same agent, and what `hunt` finds against random seeds.

python benchmarks/whatif_speed.py [--hunt SEED ...]
"""

import argparse
import statistics
import time
from pathlib import Path

from playhead.sim import hunt, play, registry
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hunt", type=int, nargs="+", default=(), metavar="SEED", help="Hunt instead, with each seed.")
    seeds = parser.parse_args().hunt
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
