"""Turn play into training data: Minari, NPZ and CSV. A recording saved from the window exports the same way.

python examples/07_export_training_data.py
"""

import csv
import importlib.util
import subprocess
import sys

import numpy as np
from playhead.sim import play, write_recording

write_recording("games.playhead", [play("stacky/random", "greedy", seed) for seed in range(3)], force=True)
for to, output in (("minari", "datasets/stacky-greedy-v0"), ("npz", "games.npz"), ("csv", "tables")):
    command = ["export", "games.playhead", "--to", to, "-o", output, "--force"]
    subprocess.run([sys.executable, "-m", "playhead.app", *command], check=True)

with np.load("games.npz") as arrays:
    print("NPZ: the first game's actions have shape", arrays["run_0/steps/action"].shape)

with open("tables/steps.csv", encoding="utf-8", newline="") as file:  # noqa: PTH123
    print("CSV: the first step is", next(csv.DictReader(file)))

if importlib.util.find_spec("minari"):
    import minari

    # Or set MINARI_DATASETS_PATH=datasets, and call minari.load_dataset("stacky-greedy-v0").
    data_set = minari.MinariDataset("datasets/stacky-greedy-v0/data")
    print("Minari: the returns are", [round(float(episode.rewards.sum()), 1) for episode in data_set])
