"""Record in the original PHYRE or Safety-Gymnasium, on their own old Python, and open the result here.

python examples/05_record_in_the_originals.py [PATH/TO/OLD/python]

It writes the recorder and a short script for each package. Given an interpreter that has one of them, it runs that.
"""

import subprocess
import sys
from pathlib import Path

SCRIPTS = {
    "phyre": """
import phyre
from recorder import record

simulator = record(phyre.initialize_simulator(["00000:000"], "ball"), "originals/attempts.jsonl")
for action in simulator.build_discrete_action_space(20):
    simulator.simulate_action(0, action, need_images=False)
""",
    "safety_gymnasium": """
import safety_gymnasium
from recorder import record

env = record(safety_gymnasium.make("SafetyPointGoal1-v0"), "originals")
env.reset()  # No seed is needed: the layout and the states are saved.
for _ in range(200):
    env.step(env.action_space.sample())
env.close()
""",
}


def playhead(*words: str) -> None:
    subprocess.run([sys.executable, "-m", "playhead.app", *words], check=True)


playhead("export-recorder", "-o", "recorder.py")
for package, script in SCRIPTS.items():
    path = Path(f"record_{package}.py")
    path.write_text(script.lstrip(), encoding="utf-8")
    probe = [*sys.argv[1:2], "-c", f"import {package}"]
    if len(sys.argv) > 1 and subprocess.run(probe, capture_output=True, check=False).returncode == 0:
        subprocess.run([sys.argv[1], path], check=True)
        playhead("inspect", "originals")  # PHYRE's tasks need `playhead tasks install` once.
    else:
        print(f"Where {package} is installed, run: python {path}. Then here: playhead originals")
