"""The Fading tasks in the registry."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..core.address import SceneSpec, join_options, split_options
from ..core.errors import InputError, unknown
from ..core.originals import Original
from ..core.run import Run
from ..core.scene import Scene
from ..core.simulator import AgentEntry, Importer, Learners, SceneEntry, SceneFiles, Simulator
from ..core.sources import ArraySource, Source
from ..core.system.files import read_document
from . import agents, layout_file, setups
from .world.rules import ROBOTS
from .world.task import FadingTask


class FadingSimulator(Simulator):
    name = setups.SIMULATOR_NAME
    title = "Fading"
    kit = "playhead.app.scenes.fading:KIT"
    description = "Safety-Gymnasium's Goal and Fading tasks: drive past hazards and vases, to goals that may fade."

    def catalogue(self) -> Sequence[SceneEntry]:
        entries = []
        for name, parts in setups.NAMES.items():
            task = FadingTask(*parts)
            entries.append(_entry(f"{self.name}/{name}", task.title, task, "Built in"))
        memory_task = FadingTask("point", "easy", 1, lidar="fading", fade_steps=40)
        entries.append(_entry(setups.spec_of(memory_task).address, "Point · Memory test", memory_task, "Built in"))
        for path in sorted(layout_file.layouts_dir().glob("*.json")):
            try:
                document = read_document(path)
                task = setups.task_of(self.resolve_layout(path, document, {}))
                entries.append(_entry(str(path), document.get("title") or path.stem, task, "Yours"))
            except InputError as error:
                entries.append(SceneEntry(str(path), path.stem, f"Cannot be opened: {error}", "Yours"))
        return entries

    def resolve(self, name: str, options: Mapping[str, Any]) -> SceneSpec | None:
        if name not in setups.NAMES:
            return None
        task = setups.make_task(*setups.NAMES[name], options)
        names_file = isinstance(options.get("layout"), str)
        return setups.spec_of(task, join_options(f"{self.name}/{name}", options) if names_file else "")

    def scene_files(self) -> SceneFiles:
        return SceneFiles(layout_file.FORMAT, self.resolve_layout)

    def resolve_layout(self, path: Path, document: Mapping[str, Any], options: Mapping[str, Any]) -> SceneSpec:
        file = layout_file.parse_layout_file(path, document)
        try:
            address, scene_options = split_options(file.scene)
            if named := self.address_of(address):
                address, implied = split_options(named)
                scene_options = implied | scene_options
            parts = setups.NAMES.get(address.removeprefix(f"{self.name}/"))
            if parts is None:
                raise unknown("scene", address, (f"{self.name}/{name}" for name in setups.NAMES))
            task = setups.make_task(*parts, {**scene_options, **file.options, **options, "layout": file.layout})
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        return setups.spec_of(task, join_options(str(path), options))

    def build(self, spec: SceneSpec) -> Scene:
        from .scene import FadingScene

        return FadingScene(setups.task_of(spec), spec)

    def agents(self) -> Sequence[AgentEntry]:
        return agents.AGENTS

    def environment(self, spec: SceneSpec) -> tuple[str, dict[str, Any], dict[str, Any]]:
        """The Gymnasium id, keywords and reset options that play a spec."""
        task = setups.task_of(spec)
        keywords = task.options()
        suffix = "Vision" if keywords.pop("vision", False) else ""
        return f"playhead/{task.id_stem}{suffix}-v0", keywords, {}

    def address_of(self, env_id: str) -> str:
        task = setups.task_of_env_id(env_id)
        return setups.spec_of(task).address if task else ""

    def body_of(self, spec: SceneSpec) -> str:
        return setups.task_of(spec).robot

    def importer(self) -> Importer:
        from .files.sources import recognises

        hint = "Fading needs action and an env_id in meta, or --scene"
        return Importer(hint, lambda source: isinstance(source, ArraySource) and recognises(source), _import_runs)

    def original(self, spec: SceneSpec) -> Original:
        from .files.original import SafetyGymnasium

        return SafetyGymnasium()

    def training(self) -> Learners:
        return Learners(agents.LEARNERS, agents.train, agents.load_agent)


def _import_runs(source: Source) -> Iterator[Run]:
    from .files.importer import import_runs  # It loads MuJoCo, which recognising a file does not need.

    return import_runs(source) if isinstance(source, ArraySource) else iter(())


def _entry(address: str, title: str, task: FadingTask, collection: str) -> SceneEntry:
    tags = (task.robot, task.difficulty, f"level {task.level}", "wheels" if ROBOTS[task.robot].wheeled else "legs")
    return SceneEntry(address, title, task.description, collection, task.robot.capitalize(), tags)


SIMULATOR = FadingSimulator()
