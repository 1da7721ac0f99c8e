"""Data sets as other people's programs write them."""

import h5py
import numpy as np


def collect(env, dataset_id, plays):
    """Writes a data set with the real Minari, as its `DataCollector` does. Returns each episode's return."""
    import minari
    from minari.data_collector import EpisodeBuffer

    buffers = []
    for seed, options, actions in plays:
        observation, info = env.reset(seed=seed, options=options)
        steps = [env.step(np.array(action)) for action in actions]
        observations, rewards, terminations, truncations, infos = map(list, zip(*steps, strict=True))
        costs = {"cost": np.array([each["cost"] for each in [info, *infos]])} if "cost" in info else {}
        arrays = (np.array([observation, *observations]), np.array(actions), rewards, terminations, truncations)
        buffers.append(EpisodeBuffer(None, seed, options, *arrays, costs))
    minari.create_dataset_from_buffers(dataset_id, buffers, env=env, data_format="hdf5")
    return [sum(buffer.rewards) for buffer in buffers]


def transitions(runs, observations):
    """Runs laid end to end, under DSRL's names. `observations(run)` has a row more than the run has steps."""
    seen = [observations(run) for run in runs]
    columns = {
        "observations": [rows[:-1] for rows in seen],
        "next_observations": [rows[1:] for rows in seen],
        "actions": [run.actions for run in runs],
        "rewards": [run.rewards for run in runs],
        "costs": [run.costs for run in runs],
        "timeouts": [np.arange(len(run.steps)) == len(run.steps) - 1 for run in runs],
    }
    return {name: np.concatenate(parts) for name, parts in columns.items()}


def save_arrays(path, arrays):
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".npz":
        np.savez_compressed(path, **arrays)
    else:
        with h5py.File(path, "w") as file:
            for name, values in arrays.items():
                file.create_dataset(name, data=values, compression="gzip")
    return path
