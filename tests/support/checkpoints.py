"""Tiny checkpoints and logs in the layouts of training libraries, written by torch and tensorboardX."""

import itertools
import json
from pathlib import Path

import torch
from tensorboardX import SummaryWriter


def perceptron(sizes, activation=torch.nn.Tanh):
    layers = [part for pair in itertools.pairwise(sizes) for part in (torch.nn.Linear(*pair), activation())]
    return torch.nn.Sequential(*layers[:-1])


def prefixed(prefix, module):
    return {f"{prefix}.{key}": value for key, value in module.state_dict().items()}


def omnisafe_config(folder, env_id, actor_type="gaussian_learning", activation="tanh", **more):
    config = {
        "algo": "PPOLag",
        "env_id": env_id,
        "algo_cfgs": {"steps_per_epoch": 2000, "obs_normalize": False},
        "model_cfgs": {"actor_type": actor_type, "actor": {"activation": activation}},
    }
    Path(folder, "torch_save").mkdir(parents=True, exist_ok=True)
    Path(folder, "config.json").write_text(json.dumps(config | more))


def omnisafe_checkpoint(folder, epoch, size=28):
    """For `SafetyPointGoal0-v0`, whose observation has 28 numbers."""
    torch.manual_seed(epoch)
    path = Path(folder, "torch_save", f"epoch-{epoch}.pt")
    torch.save({"pi": {"log_std": torch.zeros(2), **prefixed("mean", perceptron([size, 8, 2]))}}, path)
    return path


def omnisafe_folder(folder, epochs):
    omnisafe_config(folder, "SafetyPointGoal0-v0")
    for epoch in epochs:
        omnisafe_checkpoint(folder, epoch)
    rows = [f"{epoch / 2},{epoch**2},{2000 * epoch}\n" for epoch in range(1, max(epochs) + 1)]
    Path(folder, "progress.csv").write_text("Metrics/EpRet,Metrics/EpCost,TotalEnvSteps\n" + "".join(rows))
    return folder


def write_events(folder, scalars, suffix=""):
    """`scalars` holds a tag, a step and a value for each. Returns the file."""
    with SummaryWriter(str(folder), filename_suffix=suffix) as writer:
        writer.add_text("hyperparameters", "no scalar")
        for tag, step, value in scalars:
            writer.add_scalar(tag, value, step)
    return max(Path(folder).glob(f"events.out.*{suffix}"))
