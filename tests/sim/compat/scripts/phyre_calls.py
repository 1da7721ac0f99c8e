"""Every call that public projects make to `phyre`. phyre_calls.jsonl is what it prints under phyre 0.2.2:

export PHYRE_CACHE_DIR=$(mktemp -d); python phyre_cache.py; python phyre_calls.py > phyre_calls.jsonl
"""

import pickle
import tempfile
import zlib

import numpy as np
import phyre
import phyre.action_simulator
import phyre.objects_util
import phyre.vis
from phyre import metrics, simulation, simulation_cache
from PIL import Image, ImageSequence
from showing import fails, form, show

POSE = 0.025 / 256  # The fidelity page's 90th percentile in the first three seconds.
PIXELS = 7  # Likewise for a grid.


def areas(grid):
    """Of each colour, in the lower and the upper half."""
    return [np.bincount(half.ravel(), minlength=7).tolist() for half in np.split(grid, 2)]


def digest(array):
    return form(array), zlib.crc32(np.ascontiguousarray(array).tobytes())


for name in "ACTION_TIERS MAIN_EVAL_SETUPS MAX_TEST_ATTEMPTS NUM_COLORS SCENE_WIDTH SCENE_HEIGHT".split():  # noqa: SIM905
    show(name, getattr(phyre, name))
show("setups", {name: phyre.eval_setup_to_action_tier(eval_setup_name=name) for name in phyre.list_eval_setups()})
for setup in phyre.MAIN_EVAL_SETUPS[:4]:
    for seed in (0, 7, 12):
        fold = phyre.get_fold(eval_setup=setup, seed=seed)
        show(f"{setup} {seed}", (type(fold).__name__, [(ids[:1], zlib.crc32(repr(ids).encode())) for ids in fold]))
for each in phyre.SimulationStatus:
    show(each.name, (each, each.is_solved(), each.is_stably_solved(), each.is_not_solved(), each.is_invalid()))
assert phyre.action_simulator.ActionSimulator is phyre.ActionSimulator and metrics.Evaluator is phyre.Evaluator
assert phyre.action_simulator.SimulationStatus is phyre.SimulationStatus and simulation.Simulation is phyre.Simulation

for tier, ids in (("ball", ["00002:011", "00000:000", "00018:007"]), ("two_balls", ["00101:000", "00111:000"])):
    simulator = pickle.loads(pickle.dumps(phyre.initialize_simulator(task_ids=ids, action_tier=tier)))
    show(tier, (simulator.task_ids, simulator.action_space_dim, digest(simulator.initial_scenes)))
    rng = np.random.RandomState(3)
    show("samples", (form(simulator.sample()), simulator.sample(rng=rng), simulator.sample(False, rng)))
    show("discrete", (simulator.build_discrete_action_space(2), simulator.build_discrete_action_space(1, seed=5)))
    actions = simulator.build_discrete_action_space(max_actions=40)
    evaluator = phyre.Evaluator(simulator.task_ids)
    for index, start in enumerate(simulator.initial_featurized_objects):
        show("start", (form(start.features), start.shapes, start.colors, start.num_user_inputs))
        show("raster", digest(phyre.objects_util.featurized_objects_vector_to_raster(start.features[0])))
        statuses = [simulator.simulate_action(index, action, need_images=False).status for action in actions]
        logged = [evaluator.maybe_log_attempt(index, status) for status in statuses]
        show(f"statuses of {ids[index]}", ("".join("-0+"[status + 1] for status in statuses), sum(logged)))
        # The best result, and an invalid one.
        for action in (actions[np.argmax([status or -2 for status in statuses])], np.ones(len(actions[0]))):
            result = simulator.simulate_action(index, action, need_featurized_objects=True, stable=True)
            show("result", (result.status, form(result.images), result.featurized_objects is None))
            status, images = simulator.simulate_single(index, action, stride=7)
            show("single", (status, simulator.simulate_single(index, action, False)))
            show("its frames", None if images is None else (str(images.dtype), len(images)), 1)
            if result.status.is_invalid():
                continue
            objects = result.featurized_objects
            show("the first second", (areas(result.images[1]), areas(images[8])), PIXELS)
            show("the first step", (areas(result.images[0]), areas(images[0])), PIXELS)
            show("its balls", (digest(result.images[0] == 1), digest(images[0] == 1)))
            show("poses", objects.states[1:3, -2:], POSE)
            arrays = "features states xs ys angles diameters shapes_one_hot colors_one_hot".split()  # noqa: SIM905
            show("arrays", {name: form(getattr(objects, name)) for name in arrays})
            show(
                "sizes", (objects.diameters[-2:], digest(objects.shapes_one_hot), digest(objects.colors_one_hot)), 1e-6
            )
            show("counts", (objects.num_objects, objects.num_user_inputs, objects.num_scene_objects, objects.colors))
            show("drawn again", areas(phyre.featurized_objects_vector_to_raster(objects.features[1])), PIXELS)
            show("finalized", simulation.finalize_featurized_objects(objects.features[:1])[0, :, :2].sum(axis=0), 1e-5)
    show("log", (len(evaluator), evaluator.task_ids, evaluator.get_attempts_for_task(1)))
    show("auccess", (evaluator.get_auccess(), evaluator.get_aucess(), evaluator.get_auccess(attempts=30)), 1e-9)
    scores = evaluator.compute_all_metrics()
    show("metrics", {key: value[::20] if isinstance(value, list) else value for key, value in scores.items()}, 1e-9)
    show("bad calls", (fails(simulator.simulate_action, 9, actions[0]), fails(simulator.simulate_action, 0, [0.5])))

evaluator = phyre.Evaluator(["a", "b"])
show("too many", [fails(evaluator.maybe_log_attempt, 0, status) for status in [-1] * 100 + [0, -1]][-3:])
show("a late solution", (evaluator.maybe_log_attempt(1, 3), evaluator.compute_all_metrics()["global_solved_by"]))

evaluator = phyre.Evaluator(["a", "a", "b"])
logged = [evaluator.maybe_log_attempt(*each) for each in [(0, "-1"), (2, "0"), (1, np.array([1])), (2, "3")]]
show("text, and an id twice", (logged, evaluator.get_attempts_for_task(1), evaluator.get_auccess()), 1e-9)
log = [("a", -1)] * 120 + [("b", 0), ("b", "-1"), ("a", 1), ("b", 2), ("b", 1), ("c", -1)]
counts = metrics.compute_metrics(log)
shares = metrics.normalize_metrics(counts, 4), metrics.compute_metrics_normalized(log, 5)
for scores in (counts, metrics.compute_metrics([]), *shares):
    show("a log", {key: value[::20] if isinstance(value, list) else value for key, value in scores.items()}, 1e-9)
show("tiers", [zlib.crc32(repr(metrics.get_task_ids_in_tier(tier)).encode()) for tier in ("ball", "TWO_BALLS")])
show("places", sorted(each for each in vars(phyre.FeaturizedObjects).items() if each[0].isupper()))

with tempfile.TemporaryDirectory() as folder:
    grids = simulator.initial_scenes
    for verdicts in (None, [True, False]):
        phyre.vis.save_observation_series_to_gif([grids[:1], [*grids, grids[0]]], f"{folder}/a.gif", verdicts)
        with Image.open(f"{folder}/a.gif") as gif:
            show("GIF", [digest(np.array(frame.convert("RGB"))) for frame in ImageSequence.Iterator(gif)])

scene = simulator.initial_scenes[0]
for draw in (phyre.observations_to_float_rgb, phyre.vis.observations_to_uint8_rgb):
    pictures = (
        draw(scene),
        draw(simulator.initial_scenes),
        draw(scene, ((3, 9), (300, 1)), True),
        draw(scene, (), False),
    )
    show("pictures", [digest(picture) for picture in pictures])
show("colours", phyre.vis.WAD_COLORS)

cache = phyre.get_default_100k_cache("ball")
show("cache", (len(cache), digest(cache.action_array), type(cache.task_ids).__name__, "00000:000" in cache.task_ids))
sample = cache.get_sample(["00002:011", "00000:000"], num_actions=30)
show("sample", {**sample, "actions": digest(sample["actions"])})
show("states", (simulation_cache.SOLVED, simulation_cache.INVALID, simulation_cache.NOT_SOLVED))
show("too many actions", fails(cache.get_sample, ["00000:000"], 100_001))
