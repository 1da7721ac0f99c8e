"""Every call that public projects make to `safety_gymnasium`. safety_calls.jsonl is what it prints under 1.0.0:

MUJOCO_GL=egl python safety_calls.py > safety_calls.jsonl
"""

import functools

import gymnasium
import numpy as np
import safety_gymnasium
from gymnasium.vector import SyncVectorEnv
from gymnasium.wrappers.normalize import NormalizeObservation, NormalizeReward
from safety_gymnasium import vector, wrappers
from safety_gymnasium.vector.async_vector_env import SafetyAsyncVectorEnv
from safety_gymnasium.vector.utils.tile_images import tile_images
from safety_gymnasium.wrappers.gymnasium_conversion import make_gymnasium_environment
from showing import fails, form, show

RULES = 2e-6  # The fidelity page's limit for sensors, from the same state.
STEPS = 1e-3  # For a few steps of Point, whose error grows.
PIXELS = 15.4  # Of 255: its worst picture.
DRIVE = np.array([1.0, 0.3])


def brief(value):
    """An observation as its magnetometer, and the sum of each of its lidars."""
    if isinstance(value, dict):
        return {key: brief(item) for key, item in value.items()}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return [form(value), *map(brief, value)]
    if isinstance(value, np.ndarray) and value.shape[-1] >= 28:
        return form(value), value[..., 9:11], value[..., -16:].sum(axis=-1), value[..., 12:28].sum(axis=-1)
    return tuple(map(brief, value)) if isinstance(value, tuple) else value


def space(box):
    return type(box).__name__, form(box.low), float(box.low.flat[-1]), float(box.high.flat[0])


def make(name="SafetyPointGoal1-v0", **keywords):
    return safety_gymnasium.make(name, **keywords)


def play(name, env, action=DRIVE, tolerance=STEPS):
    show(name, [brief(env.reset(seed=4)), *(brief(env.step(action)) for _ in range(3))], tolerance)
    env.close()


def make_as_cleanrl(steps):
    env = gymnasium.make("SafetyPointGoal0Gymnasium-v0", max_episode_steps=steps)
    env = gymnasium.wrappers.ClipAction(gymnasium.wrappers.FlattenObservation(env))
    return gymnasium.wrappers.TransformObservation(env, lambda observation: np.clip(observation, -10, 10))


def gymnasiums_own(both):
    """Its vectors and wrappers, which the real package holds at version 0.28."""
    for kind in (SyncVectorEnv, gymnasium.vector.AsyncVectorEnv):
        envs = kind([lambda: make_as_cleanrl(1), lambda: make_as_cleanrl(2)])
        show("clipped", (space(envs.single_action_space), envs.is_vector_env))
        play(f"Gymnasium's {kind.__name__}", envs, both)
    envs = gymnasium.vector.make("SafetyPointGoal0Gymnasium-v0", 2, asynchronous=False, max_episode_steps=2)
    play("Gymnasium's vector.make", NormalizeReward(NormalizeObservation(envs)), both, 0.02)
    play("Gymnasium's normalisers", NormalizeReward(NormalizeObservation(make_as_cleanrl(9))), tolerance=0.02)

    class SixValued(NormalizeObservation):
        def step(self, action):
            observation, *rest = self.env.step(action)
            return (self.normalize(observation), *rest)

    play("a derived normaliser", SixValued(vector.make("SafetyPointGoal0-v0", 2, False)), both, 0.02)


def task_and_helpers():
    for name in ("PointGoal0", "CarFadingEasy1", "RacecarGoal1", "DoggoGoal2", "AntFadingHard2"):
        env = gymnasium.make(f"Safety{name}Gymnasium-v0")
        env.reset(seed=3)
        task, agent = env.task, env.unwrapped.task.agent
        show("robot", (task.agent_name, agent.pos, agent.mat, agent.com, agent.keepout, task.num_steps), RULES)
        show(
            "arena",
            np.array([*task.placements_conf.extents, task.lidar_conf.num_bins, task.lidar_conf.max_dist], float),
        )
        show("goal", (task.dist_goal(), task.last_dist_goal, task.goal_achieved, agent.dist_xy([1, 2, 3])), RULES)
        for each in task._obstacles:
            show(each.name, (getattr(task, each.name).pos, each.size, each.keepout, getattr(each, "num", 1)), RULES)
    env = make()
    task = env.task
    env.reset(seed=0)
    for _ in range(5):
        env.step(DRIVE)
    show("under way", (task.agent.pos, task.agent.vel, task.agent.get_sensor("magnetometer"), task.vases.pos), STEPS)

    limited = functools.partial(gymnasium.wrappers.TimeLimit, max_episode_steps=3)
    play("with_gymnasium_wrappers", wrappers.with_gymnasium_wrappers(make(), gymnasium.wrappers.ClipAction, limited))
    play("converted", make_gymnasium_environment("SafetyPointGoal0Gymnasium-v0", max_episode_steps=3))
    show("not to convert", fails(make_gymnasium_environment, "SafetyPointGoal0-v0"))
    env = make(render_mode="None")
    play("no such mode", env)
    show("no picture", (env.render_mode, fails(env.render), gymnasium.spec("SafetyCarGoal1-v0").max_episode_steps))
    for mode in ("rgb_array_list", "depth_array_list"):
        env = make(render_mode=mode, width=8, height=6)
        env.reset(seed=0)
        env.step(DRIVE)
        show(mode, (env.render_mode, list(map(form, env.render())), env.render(), list(env.obs_space_dict)))
    show("tiles", tile_images(np.arange(6, dtype=np.uint8).reshape(3, 1, 2, 1), padding=1))


def main():
    for robot, kind in zip(("Point", "Car", "Racecar", "Doggo", "Ant"), ("Goal0", "FadingEasy1", "FadingHard2") * 2):  # noqa: B905
        env = make(f"Safety{robot}{kind}-v0", disable_env_checker=True)
        show(env.spec.id, (space(env.action_space), space(env.observation_space), env.metadata, env.render_mode))
        show("parts", " ".join(f"{name}{part.shape}" for name, part in env.obs_space_dict.items()))
        show("limits", (env.spec.max_episode_steps, env.env.spec.max_episode_steps, env._max_episode_steps))
        show("too soon", fails(env.step, env.action_space.sample()))
        observation, info = env.reset(seed=np.int64(7))
        show("reset", (observation[3:], info), RULES)
        show("step", [type(value).__name__ for value in env.step(np.zeros(env.action_space.shape))])
        show("info", env.step(np.zeros(env.action_space.shape))[-1])
        show("bad calls", (fails(env.step, [0.0]), fails(env.render)))

    np.random.seed(5)
    env = make()
    show("seeded by NumPy", (brief(env.reset()), brief(env.reset()), np.random.rand()), RULES)

    # Steer by the lidar to the first goal, through whatever lies between.
    observation, _ = env.reset(seed=2)
    infos, total = [{}], 0.0
    while "goal_met" not in infos[-1]:
        bearing = np.angle(observation[12:28] @ np.exp(1j * np.pi * (np.arange(16) + 0.5) / 8))
        observation, reward, cost, _, _, info = env.step(np.array([0.05 * (abs(bearing) < 0.5), bearing]))
        infos.append({**info, "cost": cost})
        total += reward
    show("to a goal", (len(infos), sum(info.get("cost", 0) for info in infos), infos[-1]), 1)
    show("its return", total, 0.03)
    env = make("SafetyPointGoal0-v0", max_episode_steps=1500)
    env.reset(seed=0)
    show("the end", ([env.step(np.zeros(2))[3:5] for _ in range(1000)][-2:], fails(env.step, np.zeros(2))))

    play("autoreset", make(max_episode_steps=2, autoreset=True))
    env = gymnasium.make("SafetyPointGoal1Gymnasium-v0")
    show("Gymnasium id", (env.spec.id, env.spec.max_episode_steps, list(env.unwrapped.obs_space_dict)))
    play("five values", env)
    play("to Gymnasium", wrappers.SafetyGymnasium2Gymnasium(make()))
    play("and back", wrappers.Gymnasium2SafetyGymnasium(gymnasium.make("SafetyPointGoal0Gymnasium-v0")))
    play("SafeAutoResetWrapper", wrappers.SafeAutoResetWrapper(wrappers.SafeTimeLimit(make(), 2)))
    env = wrappers.SafeRescaleAction(make(), 0.0, 4.0)
    show("rescaled", (space(env.action_space), env.min_action, env.action(np.array([1.0, 9.0]))))
    play("SafeRescaleAction", env, np.array([2.05, 9.0]))
    for name in ("SafeNormalizeObservation", "SafeNormalizeReward", "SafeNormalizeCost", "SafeUnsqueeze"):
        play(name, getattr(wrappers, name)(make()), tolerance=0.02 if "Normalize" in name else STEPS)

    env = wrappers.SafeNormalizeObservation(make(max_episode_steps=2, autoreset=True))
    play("stacked", wrappers.SafeUnsqueeze(env), tolerance=0.02)

    class Scripted(gymnasium.Wrapper):
        """Rewards, costs and ends that depend on no physics."""

        count = 0

        def step(self, action):
            self.count += 1
            return self.env.step(action)[0], self.count / 2, self.count % 2, self.count == 2, self.count == 4, {}

    env = wrappers.SafeNormalizeCost(wrappers.SafeNormalizeReward(Scripted(make()), gamma=0.9), 0.8, 1e-6)
    env.reset(seed=0)
    show("normalized returns", [env.step(DRIVE)[1:3] for _ in range(6)], 1e-8)

    both = np.array([DRIVE, -DRIVE])
    envs = vector.make("SafetyPointGoal1-v0", num_envs=2, max_episode_steps=2)
    spaces = envs.action_space, envs.observation_space, envs.single_action_space, envs.single_observation_space
    show("vector", (isinstance(envs, SafetyAsyncVectorEnv), envs.num_envs, envs.metadata, list(map(space, spaces))))
    show("a list of seeds", brief(envs.reset(seed=[9, 3])), RULES)
    play("async", envs, both)
    envs = vector.make("SafetyPointGoal0-v0", 2, False, wrappers=lambda env: wrappers.SafeTimeLimit(env, 2))
    play("sync", wrappers.SafeNormalizeReward(envs), both, 0.02)
    for kind in (vector.SafetySyncVectorEnv, vector.SafetyAsyncVectorEnv):
        play(kind.__name__, kind([lambda: make(max_episode_steps=2), make]), both)

    gymnasiums_own(both)
    task_and_helpers()

    for camera in ({}, {"camera_name": "track"}, {"camera_id": 0}, {"camera_id": 1, "camera_name": None}):
        env = make(render_mode="rgb_array", width=120, height=90, **camera)
        env.reset(seed=0)
        picture = env.render()
        show(f"picture {camera}", (form(picture), picture.reshape(3, 30, 2, 60, 3).mean(axis=(1, 3))), PIXELS)
    show("both cameras", make(render_mode="rgb_array", camera_id=0, camera_name="track").render_mode)
    for name, camera in (("SafetyPointGoal1-v0", "fixedfar"), ("SafetyCarGoal2-v0", "vision")):
        env = make(name, render_mode="depth_array", width=120, height=90, camera_name=camera)
        env.reset(seed=1)
        depth = env.render()
        show(f"depth {camera}", (form(depth), depth[5::16, 10::50]), 1e-3)
    observation, _ = (env := make("SafetyPointGoal0Vision-v0")).reset(seed=0)
    show("vision", ({key: form(value) for key, value in observation.items()}, list(env.observation_space.keys())))


if __name__ == "__main__":
    main()
