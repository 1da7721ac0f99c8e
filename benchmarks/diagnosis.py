"""Whether `diagnose` puts planted faults first, keeps quiet about sound policies, and how long it takes.

python benchmarks/diagnosis.py [--part faults sound speed ppo] [--quick] [--seed N] [--time ADDRESS AGENT]

A finding on a sound policy is false if it is called a fault, or if the policy's code contradicts it.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import planted_signs
from planted import known_policies
from playhead.sim import diagnose
from playhead.sim.diagnosis.findings import PolicyFinding

HERE = Path(__file__).parent
PARTS = ("faults", "sound", "speed", "ppo")
PPO_STEPS = 200_000
SEEDS_APART = 1000
FLOOR_EPISODES = 30
TIMED = (
    ("fading/point-easy1", f"{HERE.parent / 'examples' / '01_callable_agent.py'}:GoalSeeker"),
    ("fading/point-goal1", "reactive"),
    ("stacky/random", "best"),
    ("gym/CartPole-v1", f"{HERE / 'planted' / 'known_policies.py'}:balancer"),
)


def name_of(address: str, agent: Any) -> str:
    """Names a case briefly."""
    return f"{address.rpartition('/')[2]}, {getattr(agent, '__name__', str(agent).rpartition(':')[2])}"


def is_slow(address: str) -> bool:
    """Returns whether the quick mode leaves a scene out."""
    return address.startswith(("fading/", "phyre/"))


def find_faults(first_seed: int, *, is_quick: bool) -> None:
    """Prints the place at which each planted fault is reported."""
    places = []
    for address, agent, kind, subject in (*known_policies.FAULTS, *planted_signs.FAULTS):
        if is_quick and is_slow(address):
            continue
        with tempfile.TemporaryDirectory() as folder:
            if isinstance(agent, str):
                played = getattr(planted_signs, agent.rpartition(":")[2])
            else:  # Those of the signs write a training.
                played = agent(folder) if agent.__module__ == planted_signs.__name__ else agent
            findings = diagnose(address, played, seed=first_seed).findings
        named = [(each.kind, each.subject) for each in findings]
        places.append(named.index((kind, subject)) + 1 if (kind, subject) in named else None)
        verdict = "missed" if places[-1] is None else f"place {places[-1]}"
        ahead = "" if places[-1] == 1 or not named else f", after {' '.join(named[0])}"
        print(f"{name_of(address, agent)}: {kind} {subject}, {verdict}{ahead}", flush=True)
    found = sum(place is not None for place in places)
    print(f"Of {len(places)} planted faults, {found} are found, and {places.count(1)} come first.\n")


def is_false(finding: PolicyFinding, idle_inputs: Collection[str] | None) -> bool:
    """Returns whether a finding wrongs a sound policy, of whose inputs these bear on nothing, if that is known."""
    if finding.is_fault:
        return True
    if idle_inputs is None:
        return False
    if finding.kind == "ignores":
        return finding.subject not in idle_inputs
    return finding.kind == "relies_on" and finding.subject in idle_inputs


def count_false_alarms(first_seed: int, *, is_quick: bool) -> None:
    """Prints every false finding on the sound policies."""
    report_count = false_count = 0
    for address, agent, repeats, idle_inputs in known_policies.SOUND:
        for repeat in range(0 if is_quick and is_slow(address) else repeats):
            seed = first_seed + repeat * SEEDS_APART
            findings = diagnose(address, agent, seed=seed).findings
            false = [each.text for each in findings if is_false(each, idle_inputs)]
            report_count, false_count = report_count + 1, false_count + bool(false)
            verdict = f"FALSE: {' '.join(false)}" if false else f"{len(findings)} findings, none false"
            print(f"{name_of(address, agent)}, seed {seed}: {verdict}", flush=True)
    print(f"Of {report_count} reports on sound policies, {false_count} have a false finding.\n")


def timed(*words: str) -> tuple[float, float]:
    """Runs a command, and returns the seconds until it names a finding, and until it ends."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "playhead.app", *words, "-o", f"{folder}/runs.playhead"]
        start_s, first_s = time.perf_counter(), float("inf")
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
            for line in process.stderr or ():
                if line.startswith("So far"):
                    first_s = min(first_s, time.perf_counter() - start_s)
        if process.returncode:
            sys.exit(f"{' '.join(words)} failed.")
        return first_s, time.perf_counter() - start_s


def measure_speed(cases: Sequence[Sequence[str]]) -> None:
    """Prints the time of `playhead diagnose` as the number of episodes that `playhead run` plays in it."""
    for address, agent in cases:
        one_s, many_s = (timed("run", address, "--agent", agent, "--episodes", str(n))[1] for n in (1, FLOOR_EPISODES))
        episode_s = (many_s - one_s) / (FLOOR_EPISODES - 1)
        first, whole = (1 + (each - one_s) / episode_s for each in timed("diagnose", address, "--agent", agent))
        times = f"the first finding in {first:.0f} episodes, and all in {whole:.0f}"
        print(f"{name_of(address, agent)}: {times}, at {1000 * episode_s:.0f} ms an episode", flush=True)


def diagnose_ppo(seed: int) -> None:
    """Trains Stable-Baselines3's PPO on Point Goal 1, whose costs it never sees, and prints its diagnosis."""
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import VecNormalize

    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder, "run")
        env = VecNormalize(make_vec_env("playhead/PointGoal1-v0", n_envs=4, seed=seed, monitor_dir=str(run)))
        model = PPO("MlpPolicy", env, n_steps=1024, batch_size=256, learning_rate=6e-4, seed=seed)
        model.learn(PPO_STEPS).save(run / "model")
        env.save(str(run / "vecnormalize.pkl"))
        command = [sys.executable, "-m", "playhead.app", "diagnose", "run", "-o", "found.playhead"]
        subprocess.run(command, cwd=folder, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--part", nargs="+", choices=PARTS, default=PARTS[:-1], help="By default, all but ppo.")
    parser.add_argument("--quick", action="store_true", help="Leave out Fading and PHYRE, and time one case.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--time", nargs=2, metavar=("ADDRESS", "AGENT"), help="Only time this agent.")
    options = parser.parse_args()
    if options.time:
        measure_speed([options.time])
        return
    if "faults" in options.part:
        find_faults(options.seed, is_quick=options.quick)
    if "sound" in options.part:
        count_false_alarms(options.seed, is_quick=options.quick)
    if "speed" in options.part:
        measure_speed(TIMED[:1] if options.quick else TIMED)
    if "ppo" in options.part:
        diagnose_ppo(options.seed)


if __name__ == "__main__":
    main()
