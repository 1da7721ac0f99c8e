"""Which task a policy was trained on, from the files and the names around it, and whether a scene is that task."""

import contextlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gymnasium

from ... import registry
from ...core.address import SceneSpec, join_options, split_options
from ...core.errors import InputError
from ...core.simulator import Simulator
from ...core.system.files import decode_text, read_document
from .places import holds_only_models, located, real_path
from .zoo import read_yaml, zoo_of

_ID_KEYS = ("env_id", "task", "env", "env_name")
_KEYWORD_KEYS = ("env_cfgs", "env_kwargs")
_VERSIONED_ID = re.compile(r"[\w./:-]{1,200}-v[0-9]+")
# In a file's or a folder's name, "model-v2" is no id. Safety-Gymnasium's are, and so is the start of CleanRL's name.
_ID_IN_NAME = re.compile(r"Safety[A-Z][A-Za-z0-9]+-v[0-9]+|^[A-Za-z0-9-]+-v[0-9]+(?=__)")
_ID_IN_EVENTS = re.compile(rb"\|env_id\|([!-{]{1,200})\|")  # CleanRL's table of hyperparameters.
_LOG_FOLDERS = ("logs", "log", "monitor", "monitors", "monitor_logs", "tb", "tb_logs", "tensorboard")
_HEAD_BYTES = 2**14
_TIME_LIMIT = "max_episode_steps"
_IDLE_KEYWORDS = {"render_mode", "width", "height", "camera_id", "camera_name", "autoreset", "disable_env_checker"}
_OVERRIDE = "add ,task=any to the agent to play it here all the same"


@dataclass(frozen=True)
class TrainedOn:
    """The task that a training's files name. It is false if they name none.

    Attributes:
        env_id: As they name it.
        address: The scene that plays it, or "".
        problem: Why there is no such scene, in words that follow "it was trained on". Else "".
        keywords: The environment's, as far as the files give them.
        source: The file or folder that names it.
    """

    env_id: str = ""
    address: str = ""
    problem: str = ""
    keywords: Mapping[str, Any] = field(default_factory=dict, compare=False)
    source: str = field(default="", compare=False)

    def __bool__(self) -> bool:
        return bool(self.env_id or self.problem)

    @property
    def options(self) -> dict[str, Any]:
        """The keywords that are options of a scene."""
        return {key: value for key, value in self.keywords.items() if key != _TIME_LIMIT}

    @property
    def time_limit(self) -> int | None:
        """In steps, if the keywords set one."""
        limit = self.keywords.get(_TIME_LIMIT)
        return limit if type(limit) is int and limit > 0 else None


def trained_on(path: Path, in_folder: Callable[[Path], TrainedOn] | None = None) -> TrainedOn:
    """The task of the policy in a file, by the nearest record or name: its own, its folder's, then the one's above.

    `in_folder` stands in for `recorded_in`, for a caller that keeps its answers.
    """
    places = dict.fromkeys([real_path(path), located(path)])  # Where a link leads comes first.
    return next(filter(None, (_named_around(each, in_folder or recorded_in) for each in places)), TrainedOn())


def _named_around(path: Path, in_folder: Callable[[Path], TrainedOn]) -> TrainedOn:
    name = named_by(path)
    for folder in path.parents[:2]:
        # A folder may be shared by the models of several tasks, whose names then tell them apart.
        if (record := in_folder(folder)) and (not name or _is_same_task(name, record)):
            return record
        name = name or named_by(folder)
    if name:
        return name
    folder, logs = path.parent, [path.parent / each for each in _LOG_FOLDERS]
    if holds_only_models(folder):  # As in run/models and run/logs.
        logs += [folder.parent / each for each in _LOG_FOLDERS]
        name = named_by(folder.parent.parent)
    elif holds_only_models(folder.parent):  # As in models/ppo and logs/ppo.
        logs += [folder.parent.parent / each / folder.name for each in _LOG_FOLDERS]
    return name or _only(filter(None, map(in_folder, filter(os.path.isdir, logs))))


def recorded_in(folder: Path) -> TrainedOn:
    """What the configs and the logs in one folder say."""
    return _from_zoo(folder) or _from_config(folder) or _from_logs(folder)


def named_by(path: Path) -> TrainedOn:
    """What the name of a file or a folder says."""
    words = [word for word in re.split(r"[^A-Za-z0-9-]+", path.name) if registry.address_of(word)]
    return _only(_task(env_id, None, path) for env_id in words or _ID_IN_NAME.findall(path.name))


def _is_same_task(name: TrainedOn, record: TrainedOn) -> bool:
    """A record of a task that Playhead lacks stands, since its name may only resemble one of ours."""
    names = [split_options(registry.address_of(each.env_id))[0] for each in (name, record)]
    return names[0] == names[1] or not names[1]


def _from_zoo(folder: Path) -> TrainedOn:
    if (zoo := zoo_of(folder)) is None:
        return TrainedOn()
    env_id = zoo.arguments.get("env") or _from_logs(folder).env_id or named_by(zoo.folder).env_id
    return _task(str(env_id), zoo.keywords, zoo.folder) if env_id else TrainedOn()


def _from_config(folder: Path) -> TrainedOn:
    """OmniSafe's and SafePO's `config.json`, FSRL's `config.yaml`, and their like."""
    for name, read in (("config.json", read_document), ("config.yaml", read_yaml), ("config.yml", read_yaml)):
        path, config = folder / name, {}
        with contextlib.suppress(InputError):  # It may be any program's. A checkpoint that needs it says what is wrong.
            config = read(path) if path.is_file() else {}
        keywords = next(filter(None, map(config.get, _KEYWORD_KEYS)), None)
        for env_id in map(config.get, _ID_KEYS):
            if isinstance(env_id, str) and (_VERSIONED_ID.fullmatch(env_id) or registry.address_of(env_id)):
                return _task(env_id, keywords, path)
    return TrainedOn()


def _from_logs(folder: Path) -> TrainedOn:
    return _only(_task(env_id, None, path) for path, env_id in _logged_ids(folder))


def _logged_ids(folder: Path) -> Iterator[tuple[Path, str]]:
    for path in sorted(folder.glob("*monitor.csv")):
        with contextlib.suppress(OSError, ValueError, TypeError, KeyError, IndexError, RecursionError):
            env_id = json.loads(decode_text(_head(path)).splitlines()[0].removeprefix("#"))["env_id"]
            # A monitor with no id writes "None". An evaluation may play another task than the training.
            if env_id not in (None, "", "None") and "eval" not in path.name.lower():
                yield path, str(env_id)
    for path in sorted(folder.glob("*.tfevents.*")):
        with contextlib.suppress(OSError):
            if found := _ID_IN_EVENTS.search(_head(path)):
                yield path, found[1].decode()


def _head(path: Path) -> bytes:
    if not path.is_file():  # Opening a pipe would wait for its writer.
        return b""
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def _only(tasks: Iterable[TrainedOn]) -> TrainedOn:
    distinct = {task.address or task.env_id: task for task in tasks}
    return distinct.popitem()[1] if len(distinct) == 1 else TrainedOn()


def _task(env_id: str, keywords: Any, source: Path) -> TrainedOn:
    env_id = env_id[:200]
    if not (address := registry.address_of(env_id)):
        if env_id.rpartition(":")[2].startswith("playhead/") and env_id.rpartition(":")[2] in gymnasium.registry:
            return TrainedOn(env_id, source=str(source))  # Each of its episodes is a scene, as in PHYRE.
        return TrainedOn(env_id, problem=f"{env_id}, a task that Playhead lacks", source=str(source))
    try:
        given = _plain_keywords(keywords or {})
        task = TrainedOn(env_id, keywords=given)
        address = registry.simulator(address.partition("/")[0]).with_keywords(address, task.options)
        return TrainedOn(env_id, registry.resolve(address).address, "", given, str(source))
    except InputError as error:
        problem = f"{env_id} with keywords that Playhead cannot apply ({str(error).rstrip('.')})"
        return TrainedOn(env_id, problem=problem, source=str(source))


def _plain_keywords(keywords: Any) -> dict[str, Any]:
    """As JSON values, without those that change nothing for a policy."""
    size = 0
    try:
        for part in json.JSONEncoder().iterencode(keywords):  # YAML's aliases can unfold without end.
            if (size := size + len(part)) > 10**6:
                raise ValueError("too large")
        return {str(key): value for key, value in keywords.items() if value is not None and key not in _IDLE_KEYWORDS}
    except (AttributeError, TypeError, ValueError, RecursionError):
        raise InputError("They are no mapping of plain values.") from None


def check_task(path: Path, task: TrainedOn, spec: SceneSpec, *, is_overridden: bool) -> list[str]:
    """The ways in which a scene is not what a policy was trained on, for the run's labels.

    Raises:
        InputError: It is another robot or family, or it lacks an option that the training had.
    """
    simulator = registry.simulator(spec.simulator)
    environment = simulator.environment(spec)
    if not task or (not task.address and environment and task.env_id.endswith(environment[0])):
        return []
    said = f"{path} was trained on"
    if not task.address:
        if type(simulator).environment is Simulator.environment and not registry.address_of(task.env_id):
            return []  # An add-on that does not give its ids.
        if is_overridden:
            return [f"trained on another task, {task.env_id}"]
        raise InputError(
            f"{said} {task.problem or task.env_id}, as {task.source} says. It would misread {spec.address}. If that "
            f"is the same task under another name, {_OVERRIDE}."
        )
    own = registry.resolve(task.address)
    is_foreign = own.simulator != spec.simulator or simulator.body_of(own) != simulator.body_of(spec)
    differences = [] if is_foreign else _differences(own, spec)
    lacks_options = bool(differences) and _lacks_options(task, own, spec)
    if (is_foreign or lacks_options) and not is_overridden:
        how = (
            "with options that this scene lacks"
            if lacks_options
            else "whose observations and actions mean other things"
        )
        raise InputError(
            f"{said} {task.env_id}, {how}, as {task.source} says. Play it on {task.address}, not on {spec.address}, "
            f"or {_OVERRIDE}."
        )
    return [f"trained on {_shown(own)}"] if is_foreign or differences else []


def _lacks_options(task: TrainedOn, own: SceneSpec, spec: SceneSpec) -> bool:
    """Whether the files give an option, beyond defaults and what the id implies, that the scene does not set."""
    plain = registry.resolve(registry.address_of(task.env_id))
    trained, implied, played = map(registry.simulator(spec.simulator).environment, (own, plain, spec))
    if played is None or own.setup_json == plain.setup_json:
        return False
    if not played[1] or trained is None or implied is None:
        return not played[1]
    return any(key not in played[1] and implied[1].get(key) != value for key, value in trained[1].items())


def _differences(own: SceneSpec, spec: SceneSpec) -> list[str]:
    """Files seldom hold all of an environment's keywords, so those that they lack may have been the scene's."""
    simulator = registry.simulator(spec.simulator)
    trained, played = simulator.environment(own), simulator.environment(spec)
    if trained is None or played is None:
        return ["rules"] if played and own.setup_json != spec.setup_json else []
    keys = [key for key, value in trained[1].items() if played[1].get(key) != value]
    return keys if trained[0] == played[0] else ["id", *keys]


def _shown(spec: SceneSpec) -> str:
    """An address for a label, which holds no folder and stays short."""
    name, options = split_options(spec.address)
    name = Path(name).name if registry.is_file(name) else name
    is_short = {key: not re.search(r"[/\\]|.{25}", str(value)) for key, value in options.items()}
    return join_options(name, {key: value if is_short[key] else "…" for key, value in options.items()})


def with_trained_options(task: TrainedOn, spec: SceneSpec) -> SceneSpec | None:
    """If `spec` is that task, it with its own options, and the training's where it has none. Else None."""
    if not task.address:
        return None
    own, simulator = registry.resolve(task.address), registry.simulator(spec.simulator)
    if own.simulator != spec.simulator or "id" in (missing := _differences(own, spec)):
        return None
    if not missing or simulator.environment(spec) is None:
        return spec
    if not (simulator.environment(spec) or ("", {}))[1]:
        return own
    name, options = split_options(spec.address)
    try:
        return registry.resolve(join_options(name, split_options(own.address)[1] | options))
    except InputError:  # The two sets of options do not go together.
        return spec
