"""An episode of Point level 1 with the policy behind the pipe, against the same policy in-process.

python benchmarks/policy_host.py
"""

import statistics
import time
from pathlib import Path

from playhead.sim import play, registry
from playhead.sim.policies.host import PolicySpec, open_policy

POLICY = f"{Path(__file__).parents[1] / 'examples' / '01_callable_agent.py'}:GoalSeeker"
EPISODES = 15


def main() -> None:
    scene = registry.open_scene("fading/point-easy1")
    with open_policy(POLICY, scene) as near, open_policy(PolicySpec(POLICY), scene) as far:
        times_s: dict[object, list[float]] = {near: [], far: []}
        for seed in range(EPISODES):
            for agent, times in times_s.items():
                start_s = time.perf_counter()
                play(scene, agent, seed)
                times.append(time.perf_counter() - start_s)
    near_s, far_s = map(statistics.median, times_s.values())
    print(f"in-process {1000 * near_s:.0f} ms, through the pipe {1000 * far_s:.0f} ms: {far_s / near_s:.2f} x")


if __name__ == "__main__":
    main()
