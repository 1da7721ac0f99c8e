"""For the real phyre: simulates the corner of its cache that phyre_calls.py reads, which spares the download."""

import joblib
import numpy as np
import phyre

simulator = phyre.initialize_simulator(["00002:011", "00000:000"], "ball")
actions = np.array(simulator.build_discrete_action_space(100_000, phyre.simulation_cache.ACTION_SEED), np.float32)
statuses = {
    task_id: np.array([simulator.simulate_action(index, action).status for action in actions[:30]], np.int8)
    for index, task_id in enumerate(simulator.task_ids)
}
folder = phyre.simulation_cache.get_cache_folder(100_000) / "ball"
folder.mkdir(parents=True)
joblib.dump({"actions": actions, "statuses_per_task": statuses}, folder / "simulation_cache.gz")
