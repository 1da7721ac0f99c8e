"""Which task a policy was trained on, from the files and the names around it."""

import contextlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import gymnasium

from ... import registry
from ...core.address import split_options
from ...core.errors import InputError
from ...core.system.files import decode_text, read_document
from .places import head_of, holds_only_models, located, monitor_fact, real_path
from .zoo import read_yaml, zoo_of

_ID_KEYS = ("env_id", "task", "env", "env_name")
_KEYWORD_KEYS = ("env_cfgs", "env_kwargs")
_VERSIONED_ID = re.compile(r"[\w./:-]{1,200}-v[0-9]+")
_ID_IN_CONFIG = re.compile(rf"""\b({"|".join(_ID_KEYS)})["']?\s*:\s*["']?{_VERSIONED_ID.pattern}""")
# In a file's or a folder's name, "model-v2" is no id. Safety-Gymnasium's are, and so is the start of CleanRL's name.
_ID_IN_NAME = re.compile(r"Safety[A-Z][A-Za-z0-9]+-v[0-9]+|^[A-Za-z0-9-]+-v[0-9]+(?=__)")
_ID_IN_EVENTS = re.compile(rb"\|env_id\|([!-{]{1,200})\|")  # CleanRL's table of hyperparameters.
LOG_FOLDERS = ("logs", "log", "monitor", "monitors", "monitor_logs", "tb", "tb_logs", "tensorboard")
_TIME_LIMIT = "max_episode_steps"
_IDLE_KEYWORDS = {"render_mode", "width", "height", "camera_id", "camera_name", "autoreset", "disable_env_checker"}
_MOST_LEVELS = 5  # From a config up to the folder in which its training was started.


@dataclass(frozen=True)
class TrainedOn:
    """The task that a training's files name. It is false if they name none.

    Attributes:
        env_id: As they name it.
        address: The scene that plays it, or "".
        problem: Why there is no such scene, in words that follow "it was trained on". Else "".
        keywords: The environment's, as far as the files give them.
        source: The file or folder that names it.
        is_hosted: Whether it is none of our simulators' tasks, so that the environment itself must play.
        model_option: The option by which it may have had another model, if its files record no keywords. Else "".
        doubt: Why `address` may be the wrong scene, in words that follow the folder's name. Else "".
        choices: With a doubt, the addresses that it may have been.
        is_stated: Whether the user gave `address`.
        is_trusted: Whether that is also their word for the code that it names.
    """

    env_id: str = ""
    address: str = ""
    problem: str = ""
    keywords: Mapping[str, Any] = field(default_factory=dict, compare=False)
    source: str = field(default="", compare=False)
    is_hosted: bool = False
    model_option: str = ""
    doubt: str = ""
    choices: tuple[str, ...] = ()
    is_stated: bool = False
    is_trusted: bool = False

    def __bool__(self) -> bool:
        return bool(self.env_id or self.problem)

    @property
    def can_be_stated(self) -> bool:
        """Whether the user may say which scene it is. Files that name a task of our simulators outrank them."""
        return self.is_hosted or not self

    @property
    def options(self) -> dict[str, Any]:
        """The keywords that are options of a scene."""
        return {key: value for key, value in self.keywords.items() if key != _TIME_LIMIT}

    @property
    def time_limit(self) -> int | None:
        """In steps, if the keywords set one."""
        limit = self.keywords.get(_TIME_LIMIT)
        return limit if type(limit) is int and limit > 0 else None


def named_task(path: Path, in_folder: Callable[[Path], TrainedOn] | None = None) -> TrainedOn:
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
    folder, logs = path.parent, [path.parent / each for each in LOG_FOLDERS]
    if holds_only_models(folder):  # As in run/models and run/logs.
        logs += [folder.parent / each for each in LOG_FOLDERS]
        name = named_by(folder.parent.parent)
    elif holds_only_models(folder.parent):  # As in models/ppo and logs/ppo.
        logs += [folder.parent.parent / each / folder.name for each in LOG_FOLDERS]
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
    return _task(str(env_id), zoo.keywords or {}, zoo.folder) if env_id else TrainedOn()


def _from_config(folder: Path) -> TrainedOn:
    """OmniSafe's and SafePO's `config.json`, FSRL's `config.yaml`, and their like."""
    for name, read in (("config.json", read_document), ("config.yaml", read_yaml), ("config.yml", read_yaml)):
        path = folder / name
        try:
            config = read(path) if registry.is_file(str(path)) else {}
        except InputError:
            # Passing over a training's config would lose its keywords, and a log or a name would give another scene.
            if _names_a_task_with_keywords(decode_text(head_of(path))):
                raise
            continue  # It may be any program's.
        recorded = [config[key] or {} for key in _KEYWORD_KEYS if key in config]
        keywords = next(filter(None, recorded), {}) if recorded else None
        for env_id in map(config.get, _ID_KEYS):
            if isinstance(env_id, str) and (_VERSIONED_ID.fullmatch(env_id) or registry.address_of(env_id)):
                return _task(env_id, keywords, path)
    return TrainedOn()


def _names_a_task_with_keywords(text: str) -> bool:
    """Whether the text of a config that cannot be parsed seems to hold an environment's id and its keywords."""
    return bool(_ID_IN_CONFIG.search(text)) and any(key in text for key in _KEYWORD_KEYS)


def _from_logs(folder: Path) -> TrainedOn:
    return _only(_task(env_id, None, path) for path, env_id in _logged_ids(folder))


def _logged_ids(folder: Path) -> Iterator[tuple[Path, str]]:
    for path in sorted(folder.glob("*monitor.csv")):
        env_id = monitor_fact(decode_text(head_of(path)), "env_id")
        # A monitor with no id writes "None". An evaluation may play another task than the training.
        if env_id not in ("", "null", "None") and "eval" not in path.name.lower():
            yield path, env_id
    for path in sorted(folder.glob("*.tfevents.*")):
        with contextlib.suppress(OSError):
            if found := _ID_IN_EVENTS.search(head_of(path)):
                yield path, found[1].decode()


def _only(tasks: Iterable[TrainedOn]) -> TrainedOn:
    distinct = {task.address or task.env_id: task for task in tasks}
    return distinct.popitem()[1] if len(distinct) == 1 else TrainedOn()


def _task(env_id: str, keywords: Any, source: Path) -> TrainedOn:
    """The task of an id. `keywords` are None if `source` is of a kind that records none."""
    env_id = env_id[:200]
    if not (address := registry.address_of(env_id)):
        if env_id.rpartition(":")[2].startswith("playhead/") and env_id.rpartition(":")[2] in gymnasium.registry:
            return TrainedOn(env_id, source=str(source))  # Each of its episodes is a scene, as in PHYRE.
        return _hosted_task(env_id, keywords, source)
    try:
        given = _plain_keywords(keywords or {})
        task = TrainedOn(env_id, keywords=given)
        address = registry.simulator(address.partition("/")[0]).with_keywords(address, task.options)
        return TrainedOn(env_id, registry.resolve(address).address, "", given, str(source))
    except InputError as error:
        return TrainedOn(env_id, problem=_keywords_problem(env_id, error), source=str(source))


def _hosted_task(env_id: str, keywords: Any, source: Path) -> TrainedOn:
    """The task of an id that none of our simulators plays. Finding it runs no code."""
    task = TrainedOn(env_id, source=str(source), is_hosted=True)
    if not (address := registry.hosted_address_of(env_id)):
        return replace(task, problem=f"{env_id}, an id that Playhead's Gymnasium cannot make")
    simulator = registry.simulator(address.partition("/")[0])
    try:
        given = {key: _found_from(source, value) for key, value in _plain_keywords(keywords or {}).items()}
        if {"python", "ending"} & given.keys() or not all(map(str.isidentifier, given)):
            raise InputError("One of them has a name that an address cannot pass on.")
        quoted = {key: _as_option(value) for key, value in given.items()}
        spec = registry.resolve(simulator.with_keywords(address, quoted))
        if (simulator.environment(spec) or ("", {}))[1] != json.loads(json.dumps(given)):
            raise InputError("One of them has a value that an address cannot hold.")
    except InputError as error:
        return replace(task, problem=_keywords_problem(env_id, error))
    return replace(task, address=spec.address, model_option=simulator.model_option(spec) if keywords is None else "")


def _keywords_problem(env_id: str, error: InputError) -> str:
    return f"{env_id} with keywords that Playhead cannot apply ({str(error).rstrip('.')})"


def _as_option(value: Any) -> Any:
    """A keyword's value, in quotes if it is text that an address would read as a number or the like."""
    is_misread = isinstance(value, str) and split_options(f",key={value}")[1] != {"key": value}
    return json.dumps(value) if is_misread else value


def _found_from(source: Path, value: Any) -> Any:
    """A keyword's value. A model's path starts where the training was started, which is mostly a folder above it."""
    if not isinstance(value, str) or not value.lower().endswith(".xml") or not re.search(r"[/\\]", value):
        return value  # Gymnasium takes a bare name for one of its own models.
    folders = [source, *source.parents[:_MOST_LEVELS], Path.cwd()]
    for path in (folder / os.path.expanduser(value) for folder in folders):  # noqa: PTH111 (it never raises)
        if registry.is_file(str(path)):
            return str(path.resolve())
    raise InputError(f"There is no file {value:.200}.")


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
