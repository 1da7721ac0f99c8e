"""What memory is worth as the fade shortens: `reactive` and `memory` on the same seeds, with lidar that fades."""

import argparse
import statistics

from playhead.sim.policies.playing import play


def score(address: str, agent: str, seeds: range) -> str:
    runs = [play(address, agent, seed) for seed in seeds]
    returns = [run.total_reward for run in runs]
    margin = 1.96 * statistics.stdev(returns) / len(runs) ** 0.5
    goals = statistics.mean(int(run.frames["goal_met"].sum()) for run in runs)
    return f"{statistics.mean(returns):.1f} ± {margin:.1f} | {goals:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", default="point-easy1")
    parser.add_argument("--episodes", type=int, default=20, help="at least 2")
    parser.add_argument("--fade-steps", type=int, nargs="+", default=[300, 150, 75, 40, 10])
    arguments = parser.parse_args()
    print("| Fade (steps) | `reactive` return | goals | `memory` return | goals |\n|---|---|---|---|---|")
    for steps in arguments.fade_steps:
        address = f"fading/{arguments.task},lidar=fading,fade_steps={steps}"
        scores = [score(address, agent, range(arguments.episodes)) for agent in ("reactive", "memory")]
        print(f"| {steps} | {' | '.join(scores)} |", flush=True)


if __name__ == "__main__":
    main()
