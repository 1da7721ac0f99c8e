"""Hunt, keep, train on from the cases, and check: and see whether that beats as many steps of plain training.

python examples/back_into_training.py [--steps 150000] [--more 100000] [--seeds 3] [--tries 200] [--episodes 1000]

It needs the train extra. For each training seed it trains PPO on Stacky-Block, and then trains two copies on.

With the defaults it takes three minutes of CPU, and the cases gain nothing:

    Training                            Return on 1,000 fresh seeds, by training seed    Cases passed, of 36
    Before                              72.6, 72.6, 70.4                                 0
    Plain                               75.5, 76.4, 75.1                                 29
    A quarter from cases and finds      75.3, 77.5, 73.6                                 29
"""

import argparse
import tempfile
from pathlib import Path

import gymnasium as gym
import numpy as np
from playhead.sim import FromCases, check, hunt, keep, write_recording
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

ENV_ID, ADDRESS = "playhead/Stacky-v0", "stacky/random"
GAMES = 16  # Played at once in training.
MOVES_BEFORE_THE_END = (4, 8, 12)
FRESH_SEED = 1_000_000  # No training and no hunt uses the seeds from here on.


def keep_failures(model_path: Path, folder: Path, *, tries: int, seed: int) -> None:
    """Fills a folder with a hunt's finds, and with cases from before their ends, in which an agent must earn more."""
    found = hunt(ADDRESS, str(model_path), tries=tries, seed=seed)
    write_recording(folder / "finds.playhead", found.runs)
    cases = []
    for run in dict.fromkeys(find.run for find in found.finds):
        for frame in {max(run.last_frame - moves, 0) for moves in MOVES_BEFORE_THE_END}:
            cases.append(keep(run, frame, expect=f"return>{run.rewards[frame:].sum() + 10:.1f}"))
    write_recording(folder / "cases.playhead", cases)


def train_on(model_path: Path, folder: Path, *, share: float, steps: int, seed: int) -> PPO:
    """Trains a saved model on, with a share of its episodes from the starts in a folder."""
    env = make_vec_env(lambda: FromCases(gym.make(ENV_ID), folder, share=share), GAMES)
    model = PPO.load(model_path, env)
    model.set_random_seed(seed)
    return model.learn(steps)


def fresh_returns(model: PPO, episodes: int) -> np.ndarray:
    """Plays one game for each fresh seed, all at once, and gives their returns."""
    games = gym.make_vec(ENV_ID, episodes)
    observations, _ = games.reset(seed=FRESH_SEED)
    returns, is_playing = np.zeros(episodes), np.ones(episodes, bool)
    while is_playing.any():
        observations, rewards, is_over, _, _ = games.step(model.predict(observations, deterministic=True)[0])
        returns += np.where(is_playing, rewards, 0)
        is_playing &= ~is_over
    return returns


def compare(options: argparse.Namespace, seed: int, work: Path) -> float:
    """Goes round the loop for one training seed. Returns what the cases gained over plain training, on fresh seeds."""
    env = make_vec_env(lambda: gym.make(ENV_ID), GAMES)
    first = PPO(
        "MlpPolicy", env, n_steps=128, batch_size=256, n_epochs=4, learning_rate=1e-3, gamma=0.95, seed=100 * seed
    )
    first.learn(options.steps).save(work / "before.zip")
    keep_failures(work / "before.zip", work / "kept", tries=options.tries, seed=1000 * (seed + 1))
    models = {"before": first}
    for name, share in (("plain", 0.0), ("from cases", 0.25)):
        models[name] = train_on(
            work / "before.zip", work / "kept", share=share, steps=options.more, seed=100 * seed + 50
        )
    returns = {}
    for name, model in models.items():
        model.save(work / "checked.zip")
        passed = [each.passed for each in check(work / "kept", str(work / "checked.zip"))]
        returns[name] = fresh_returns(model, options.episodes).mean()
        print(f"seed {seed}, {name:>10}: passes {sum(passed)} of {len(passed)} cases, fresh return {returns[name]:.1f}")
    return returns["from cases"] - returns["plain"]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in (("steps", 150_000), ("more", 100_000), ("seeds", 3), ("tries", 200), ("episodes", 1000)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options, gains = parser.parse_args(arguments), []
    for seed in range(options.seeds):
        with tempfile.TemporaryDirectory() as work:
            gains.append(compare(options, seed, Path(work)))
    each_gain = ", ".join(f"{gain:+.1f}" for gain in gains)
    print(f"On fresh seeds, the cases gain {np.mean(gains):+.1f} over plain training ({each_gain} by training seed).")


if __name__ == "__main__":
    main()
