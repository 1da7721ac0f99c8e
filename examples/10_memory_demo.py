"""With lidar that fades, `reactive` loses the goal and `memory` does not. Makes a recording and a side-by-side video.

python examples/10_memory_demo.py
playhead memory_demo.playhead
"""

import subprocess
import sys

from playhead.sim import play, write_recording

ADDRESS = "fading/point-easy1,lidar=fading,fade_steps=40"

runs = [play(ADDRESS, agent, seed=1) for agent in ("reactive", "memory")]
for run in runs:
    print(f"{run.agent}: {run.frames['goal_met'].sum()} goals, return {run.total_reward:.1f}")
write_recording("memory_demo.playhead", runs, force=True)

# The dashed violet ring is where the agent believes the goal is; the green one is where it really is.
render = (
    "render memory_demo.playhead --run 0-1 --to 300 --speed 1.5 --fps 20 --size 800x400 --status -o memory_demo.mp4"
)
subprocess.run([sys.executable, "-m", "playhead.app", *render.split()], check=True)
