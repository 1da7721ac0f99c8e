"""The modules that scripts import, each made of names from our own."""

import importlib
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn

from .lacking import lack

PACKAGES = ("phyre", "safety_gymnasium")

# For each module of the originals: where its names come from, and which they are. Its submodules are added.
_MODULES: dict[str, dict[str, str]] = {
    "phyre": {
        "phyre.simulator": "ACTION_TIERS ActionSimulator SimulationStatus initialize_simulator",
        "phyre.objects": "FeaturizedObjects Simulation featurized_objects_vector_to_raster",
        "phyre.metrics": "MAIN_EVAL_SETUPS MAX_TEST_ATTEMPTS Evaluator eval_setup_to_action_tier get_fold "
        "list_eval_setups",
        "phyre.cache": "SimulationCache get_default_100k_cache",
        "phyre.pictures": "NUM_COLORS SCENE_HEIGHT SCENE_WIDTH observations_to_float_rgb observations_to_uint8_rgb",
    },
    "phyre.action_simulator": {"phyre.simulator": "ActionSimulator SimulationStatus initialize_simulator"},
    "phyre.simulation": {"phyre.objects": "FeaturizedObjects Simulation finalize_featurized_objects"},
    "phyre.objects_util": {"phyre.objects": "featurized_objects_vector_to_raster"},
    "phyre.metrics": {
        "phyre.metrics": "AUCCESS_METRIC MAIN_EVAL_SETUPS MAX_TEST_ATTEMPTS Evaluator compute_metrics "
        "compute_metrics_normalized eval_setup_to_action_tier get_fold get_task_ids_in_tier list_eval_setups "
        "normalize_metrics"
    },
    "phyre.simulation_cache": {
        "phyre.cache": "ACTION_SEED DEFAULT_NUM_ACTIONS INVALID NOT_SOLVED SOLVED SimulationCache "
        "get_default_100k_cache"
    },
    "phyre.vis": {
        "phyre.pictures": "SOLVE_STATUS_COLORS WAD_COLORS observations_to_float_rgb observations_to_uint8_rgb "
        "save_observation_series_to_gif"
    },
    "safety_gymnasium": {"safety.making": "__version__ make"},
    "safety_gymnasium.vector": {"safety.vector": "SafetyAsyncVectorEnv SafetySyncVectorEnv VectorEnv make"},
    "safety_gymnasium.vector.utils": {},
    "safety_gymnasium.vector.utils.tile_images": {"safety.vector": "tile_images"},
    "safety_gymnasium.vector.async_vector_env": {"safety.vector": "SafetyAsyncVectorEnv"},
    "safety_gymnasium.vector.sync_vector_env": {"safety.vector": "SafetySyncVectorEnv"},
    "safety_gymnasium.utils": {},
    "safety_gymnasium.utils.registration": {"safety.making": "make"},
    "safety_gymnasium.tasks": {},
    "safety_gymnasium.tasks.safe_multi_agent": {},
    "safety_gymnasium.tasks.safe_multi_agent.safe_mujoco_multi": {"safety.making": "SafeMAEnv"},
    "safety_gymnasium.wrappers": {"safety.wrappers": "with_gymnasium_wrappers"},
    "safety_gymnasium.wrappers.autoreset": {"safety.wrappers": "SafeAutoResetWrapper"},
    "safety_gymnasium.wrappers.gymnasium_conversion": {
        "safety.wrappers": "Gymnasium2SafetyGymnasium SafetyGymnasium2Gymnasium",
        "safety.making": "make_gymnasium_environment",
    },
    "safety_gymnasium.wrappers.normalize": {
        "safety.wrappers": "SafeNormalizeCost SafeNormalizeObservation SafeNormalizeReward"
    },
    "safety_gymnasium.wrappers.rescale_action": {"safety.wrappers": "SafeRescaleAction"},
    "safety_gymnasium.wrappers.time_limit": {"safety.wrappers": "SafeTimeLimit"},
    "safety_gymnasium.wrappers.unsqueeze": {"safety.wrappers": "SafeUnsqueeze"},
}
_MODULES["safety_gymnasium.wrappers"]["safety.wrappers"] = " ".join(
    sources.get("safety.wrappers", "") for sources in _MODULES.values()
)
# Gymnasium 0.28 had this module, and today's has none of that name.
_MODULES["gymnasium.wrappers.normalize"] = {"safety.wrappers": "NormalizeObservation NormalizeReward RunningMeanStd"}


class Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name.partition(".")[0] not in PACKAGES and name not in _MODULES:
            return None
        if name not in _MODULES:
            # With no `name`, or `from phyre import creator` would replace the message with Python's own.
            raise ModuleNotFoundError(lack(f"`{name}`"))
        return ModuleSpec(name, self, origin="Playhead's stand-in", is_package=True)  # pyright: ignore[reportArgumentType]

    def create_module(self, spec: ModuleSpec) -> None: ...

    def exec_module(self, module: ModuleType) -> None:
        def refuse(name: str) -> NoReturn:
            raise AttributeError(lack(f"`{module.__name__}.{name}`"))

        for place, names in _MODULES[module.__name__].items():
            source = importlib.import_module(f".{place}", __package__)
            vars(module).update({name: getattr(source, name) for name in names.split()})
        vars(module)["__getattr__"] = refuse
        for name in _MODULES:
            if name.rpartition(".")[0] == module.__name__:
                importlib.import_module(name)
        if module.__name__ == "safety_gymnasium":
            importlib.import_module(".safety.old_gymnasium", __package__).restore_old_ways()
