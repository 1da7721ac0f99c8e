"""Finds simulators, and turns addresses into scenes."""

import collections
import contextlib
import functools
import importlib
import importlib.metadata
import os
import re
import threading
import warnings
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path

from .core.abilities import HoldsGuest
from .core.address import SceneSpec, join_options, split_options
from .core.errors import InputError, PlayheadError, unknown
from .core.scene import Scene
from .core.simulator import SceneEntry, SceneFiles, ScenePacks, Simulator
from .core.system import trust
from .core.system.files import missing_error, read_document

ENTRY_POINT_GROUP = "playhead.simulators"
_SPARE_SCENES = 8
_BUILT_IN = ("phyre", "stacky", "fading", "gym")
_ENV_ID = re.compile(r"(?:[\w.]+:)?(?:[\w-]+/)?[A-Za-z][\w-]*-v[0-9]+")  # Gymnasium's module:namespace/Name-v0.


@functools.cache
def _built_in(name: str) -> Simulator:
    return importlib.import_module(f".{name}.simulator", __package__).SIMULATOR


@functools.cache
def simulators() -> Mapping[str, Simulator]:
    """The built-in simulators, then those that installed packages offer."""
    found = {name: _built_in(name) for name in _BUILT_IN}
    for entry_point in importlib.metadata.entry_points(group=ENTRY_POINT_GROUP):
        try:
            loaded = entry_point.load()
            plugin = loaded() if isinstance(loaded, type) else loaded
            found.setdefault(plugin.name, plugin)
        except Exception as error:
            warnings.warn(f"The simulator {entry_point.value} failed to load: {error!r}", stacklevel=1)
    return found


def simulator(name: str) -> Simulator:
    if name in _BUILT_IN:
        return _built_in(name)
    if name not in simulators():
        raise unknown("simulator", name, simulators(), hint="If it is an add-on, install its package.")
    return simulators()[name]


def catalogue() -> list[SceneEntry]:
    return [entry for each in simulators().values() for entry in each.catalogue()]


def scene_formats() -> dict[str, SceneFiles]:
    return {files.format: files for each in simulators().values() if (files := each.scene_files())}


def resolve(address: str) -> SceneSpec:
    """The spec that an address, an environment's id, or the path of a scene file names."""
    name, options = (address, {}) if is_file(address) else split_options(as_address(address))
    if is_file(name):
        _check_scene_file(Path(name))
        document = read_document(Path(name))
        formats = scene_formats()
        file_format = document.get("format")
        if not isinstance(file_format, str) or file_format not in formats:
            raise InputError(f'{name} is not a scene file. Its "format" must be one of: {", ".join(formats)}.')
        return formats[file_format].resolve(Path(name), document, options)
    prefix, _, rest = name.partition("/")
    spec = simulator(prefix).resolve(rest, options) if prefix in _BUILT_IN or prefix in simulators() else None
    if spec is not None:
        return spec
    if is_env_id(name):
        raise InputError(
            f"Playhead has no scene with the id {name}. `playhead list` shows the addresses that it has, and "
            f"gym/{name} plays the environment itself."
        )
    if os.path.isdir(name):  # noqa: PTH112 (it never raises)
        raise InputError(
            f"{name} is a folder, where a scene is needed. `playhead inspect {name}` tells what it holds, and "
            "`playhead list` shows the scenes."
        )
    if Path(name).suffix[1:].isalnum() and "," not in name:
        raise missing_error(name)
    addresses = [entry.address for entry in catalogue()]
    raise unknown("address", name, addresses, hint="`playhead list` shows them all.")


def _check_scene_file(path: Path) -> None:
    """Refuses a file of another kind altogether, which no correction would make a scene."""
    if packs_for(path) is not None:
        raise InputError(
            f"{path} is a pack of several scenes. `playhead {path}` adds them to your own, and `playhead list` then "
            "shows their addresses."
        )
    start = _start_of(path)
    if start.startswith(b"<"):
        raise InputError(
            f"{path} is XML, such as a MuJoCo model, which plays in an environment that takes one, as in "
            f"gym/Hopper-v5,xml_file={path}. `playhead list` shows the scenes."
        )
    if start and not start.startswith(b"{") and not _names_a_scene_format(start):
        raise InputError(
            f"{path} is not a scene file. If it holds runs, open it with `playhead {path}`. If it is a policy, give it "
            "with --agent. `playhead list` shows the scenes."
        )


def is_env_id(text: str) -> bool:
    """Whether an address is written as a Gymnasium id, such as `SafetyPointGoal1-v0`."""
    return _ENV_ID.fullmatch(text.partition(",")[0].strip()) is not None


def as_address(text: str) -> str:
    """The address of the scene that an environment's id names, with any options after it. Other text is unchanged."""
    if not is_env_id(text):
        return text
    env_id, options = split_options(text)
    if is_file(env_id) or env_id.partition("/")[0] in simulators() or not (address := address_of(env_id)):
        return text
    name, implied = split_options(address)
    return join_options(name, implied | options)


def address_of(env_id: str) -> str:
    """The scene that plays an environment named in a trainer's files, or "" if there is none."""
    return next(filter(None, (each.address_of(env_id) for each in simulators().values())), "")


def hosted_address_of(env_id: str) -> str:
    """The scene that runs the environment of an id itself, or "" if nothing here can make that."""
    return next(filter(None, (each.hosted_address_of(env_id) for each in simulators().values())), "")


def build(spec: SceneSpec) -> Scene:
    """Makes a new scene from its spec."""
    return simulator(spec.simulator).build(spec)


class _SpareScenes(threading.local):
    """The scenes that one thread has built, and that nobody is playing now. The latest few are kept alive."""

    def __init__(self) -> None:
        self.by_spec = weakref.WeakValueDictionary[SceneSpec, Scene]()
        self.latest = collections.deque[Scene](maxlen=_SPARE_SCENES)


_spare = _SpareScenes()


@contextlib.contextmanager
def borrow_scene(spec: SceneSpec) -> Iterator[Scene]:
    """Lends a scene, in any state, to work that may meet the same spec for many runs. It is built only if need be.

    Nobody else gets it during the block. After that it may still be asked to draw, which needs no live state.
    """
    spare = _spare.by_spec
    scene = spare.pop(spec, None)
    if scene is None:
        scene = build(spec)
    yield scene  # After an error it is not taken back, since it may be broken.
    if isinstance(scene, HoldsGuest):  # Its guest is kept instead, for as long as the user's code stays the same.
        scene.let_go()
        return
    spare[spec] = scene
    if scene in _spare.latest:
        _spare.latest.remove(scene)
    _spare.latest.append(scene)


def open_scene(address: str) -> Scene:
    """The scene at an address that the user typed. For one from a file, use `resolve` and `build`."""
    trust_typed(address)
    return build(resolve(address))


def trust_typed(text: str) -> None:
    """Notes that the user typed `text`. If it is an address, the code that it names may run. A file's may not."""
    with contextlib.suppress(PlayheadError):  # Whatever uses the address reports a mistake in it.
        prefix, slash, _ = as_address(text).strip().partition("/")
        if not slash or is_file(text) or is_file(split_options(text)[0]):
            return
        owner = simulator(prefix)
        if type(owner).code_of is not Simulator.code_of:  # Resolving the addresses of others may take long.
            trust.grant(owner.code_of(resolve(text)))


def is_address(text: str) -> bool:
    """Whether a command-line argument is meant as a scene, even an unknown one, and not as a file of runs."""
    name = text if is_file(text) else split_options(text)[0]
    if is_file(name):
        return is_scene_file(Path(name))
    return not os.path.isdir(name) and not name.lower().endswith(".playhead")  # noqa: PTH112 (it never raises)


def is_scene_file(path: Path) -> bool:
    """Whether a file is a puzzle or the like, even a faulty one. It reads only the start."""
    start = _start_of(path)
    return start.startswith(b"{") and _names_a_scene_format(start)


def packs_for(path: Path) -> ScenePacks | None:
    """The kind of pack that a file is, even a faulty one, or None. It reads only the start."""
    start = _start_of(path)
    if not start.startswith(b"{"):
        return None
    for files in scene_formats().values():
        if files.packs is not None and re.search(rf'"format"\s*:\s*"{re.escape(files.packs.format)}"'.encode(), start):
            return files.packs
    return None


def _start_of(path: Path) -> bytes:
    """A file's first megabyte from its first character on, in which ASCII can be searched for. Empty if unreadable."""
    try:
        if not path.is_file():  # Opening a pipe would wait for its writer.
            return b""
        with path.open("rb") as file:
            start = file.read(2**20).replace(b"\0", b"")  # So that UTF-16 matches too.
    except OSError:
        return b""
    return start.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")


def _names_a_scene_format(start: bytes) -> bool:
    return any(f'"{name}"'.encode() in start for name in scene_formats())


def is_file(text: str) -> bool:
    """Like `Path.is_file`, for text that may be too long or too odd to be a path."""
    try:
        return Path(text).is_file()
    except (OSError, ValueError):
        return False
