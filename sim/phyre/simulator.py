"""PHYRE's entry in the registry."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..core.address import SceneSpec, check_option_names, split_options
from ..core.errors import InputError, PlayheadError
from ..core.progress import Work
from ..core.scene import Scene
from ..core.simulator import (
    AgentEntry,
    Benchmarks,
    Download,
    Importer,
    Learners,
    Preparation,
    SceneEntry,
    SceneFiles,
    ScenePacks,
    Simulator,
)
from ..core.system.folders import data_dir
from .agents import LEARNERS
from .agents.entries import baseline_entries
from .agents.simple import RandomAgent, SearchAgent
from .puzzles.collection import entries, load
from .specs import ENV_IDS, NAME, TIER_TAGS, is_official, official_spec, spec_of, task_of
from .tasks import archive, pack_file
from .tasks.folds import FOLDS, SETUPS, get_fold
from .tasks.puzzle_file import FORMAT, from_json, load_puzzle
from .world.engines.solver import loading


def puzzles_dir() -> Path:
    """Puzzle files here are listed as the user's own."""
    return data_dir() / "puzzles"


class PhyreSimulator(Simulator):
    name = NAME
    title = "PHYRE"
    kit = "playhead.app.scenes.phyre:KIT"
    description = "Place one ball or two, so that two bodies end up touching for three seconds."

    def catalogue(self) -> Sequence[SceneEntry]:
        own = [_own_entry(path) for path in sorted(puzzles_dir().rglob("[!.]*.json"))]
        path = archive.archive_path()
        return [*entries(), *own, *(_official_entries(path, path.stat().st_mtime_ns) if path.is_file() else ())]

    def resolve(self, name: str, options: Mapping[str, Any]) -> SceneSpec | None:
        check_option_names(options, ("engine",))
        if is_official(name):
            return official_spec(name, options.get("engine"))
        task = load(name)
        return None if task is None else spec_of(task, engine=options.get("engine"))

    def scene_files(self) -> SceneFiles:
        return SceneFiles(FORMAT, _resolve_file, ScenePacks(pack_file.FORMAT, _unpack))

    def build(self, spec: SceneSpec) -> Scene:
        from .scene import PhyreScene

        return PhyreScene(spec)

    def agents(self) -> Sequence[AgentEntry]:
        searches = "Searches with the simulator before it acts, so it is no benchmark agent."
        return [
            AgentEntry("random", "A random valid action.", lambda scene: RandomAgent(task_of(scene.describe().spec))),
            AgentEntry("best", searches, lambda scene: SearchAgent(task_of(scene.describe().spec))),
            *baseline_entries(),
        ]

    def importer(self) -> Importer:
        from .files.importer import import_runs, recognises
        from .files.results import read_results

        return Importer("PHYRE needs task_id and action (or x, y, r)", recognises, import_runs, read_results)

    def environment(self, spec: SceneSpec) -> tuple[str, dict[str, Any], dict[str, Any]]:
        task, name = task_of(spec), split_options(spec.address)[0].removeprefix(f"{NAME}/")
        keywords = {"engine": task.engine} if "own_engine" in spec.setup else {}
        return ENV_IDS[task.tier], keywords, {"task": name}

    def preparation(self, spec: SceneSpec) -> Preparation | None:
        if task_of(spec).engine != "box2d":
            return None
        return Preparation(loading.TITLE, loading.is_compiled, loading.preparing)

    def download(self) -> Download:
        description = "The benchmark's 5,000 tasks, from the phyre package (16 MB, Apache-2.0)."
        return Download(
            "Official PHYRE tasks", description, "playhead tasks install", archive.is_installed, archive.installing
        )

    def benchmarks(self) -> Benchmarks:
        from .learning import evaluation, scores

        return Benchmarks(
            names=tuple(SETUPS),
            evaluate=evaluation.evaluate,
            score=scores.score_of,
            compare=scores.comparison_note,
            folds=FOLDS,
            addresses=lambda setup: [f"{NAME}/{task_id}" for task_id in get_fold(setup, 0).test],
        )

    def training(self) -> Learners:
        from .agents.players import trained_player
        from .learning.training import train

        return Learners(LEARNERS, train, trained_player)


def _resolve_file(path: Path, document: Mapping[str, Any], options: Mapping[str, Any]) -> SceneSpec:
    check_option_names(options, ("engine",))
    return spec_of(from_json(document, str(path), path.stem), str(path), engine=options.get("engine"))


def _unpack(path: Path) -> Work[list[Path]]:
    return pack_file.unpack(path, puzzles_dir())


def _own_entry(path: Path) -> SceneEntry:
    try:
        task = load_puzzle(path)
    except InputError as error:
        # Still listed, so that its author learns what to mend.
        return SceneEntry(str(path), path.stem, str(error), "Yours", tags=("has a mistake",))
    family = task.template if ":" in task.id else ""
    return SceneEntry(str(path), task.title or task.id, task.description, "Yours", family, (TIER_TAGS[task.tier],))


@lru_cache(maxsize=1)
def _official_entries(path: Path, modified_ns: int) -> list[SceneEntry]:
    """The arguments only tell the cache when the archive has changed."""
    found: list[SceneEntry] = []
    goals: dict[str, str] = {}
    try:
        for tier, tag in TIER_TAGS.items():
            for task_id in archive.task_ids(tier):
                template = task_id.partition(":")[0]
                if template not in goals:
                    goals[template] = archive.load_official(task_id).description
                found.append(SceneEntry(f"{NAME}/{task_id}", task_id, goals[template], "Official", template, (tag,)))
    except PlayheadError:
        return []  # Opening an official task reports the damage; the other scenes stay usable.
    return found


SIMULATOR = PhyreSimulator()
