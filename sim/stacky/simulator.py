"""Stacky-Block in the registry."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..core.address import SceneSpec
from ..core.errors import InputError
from ..core.scene import Scene
from ..core.simulator import AgentEntry, Importer, Learners, SceneEntry, SceneFiles, Simulator
from . import briefs
from .course import COURSE, challenge_at
from .scene import TITLES, StackyScene
from .world.orders import ORDER_NAMES
from .world.setups import NAME, OPTIONS, Setup, make_spec, setup_of

_DESCRIPTIONS = {
    "random": "Pack a 5 × 5 grid with blocks that come in a new order for every seed.",
    "original": "The one fixed order of blocks that the original's agents were trained on.",
}


class StackySimulator(Simulator):
    name = NAME
    title = "Stacky-Block"
    kit = "playhead.app.scenes.stacky:KIT"
    description = "Drop blocks on a grid, and pack it as tightly as you can below the ceiling."

    def catalogue(self) -> Sequence[SceneEntry]:
        entries = [
            SceneEntry(f"{NAME}/{order}", TITLES[order], _DESCRIPTIONS[order], preview_steps=20)
            for order in ORDER_NAMES
        ]
        entries += [
            SceneEntry(each.address, each.setup.title, each.description, tags=("course",), preview_steps=8)
            for each in COURSE
        ]
        for path in sorted(briefs.briefs_dir().glob("[!.]*.json")):
            try:
                setup = briefs.read_brief(path)
                title, description = setup.title, "A brief on a {} × {} grid, {} high.".format(*setup.rules.grid)
            except InputError as error:
                title, description = path.stem, str(error)
            entries.append(
                SceneEntry(str(path), title, description, collection="Yours", tags=("brief",), preview_steps=20)
            )
        return entries

    def resolve(self, name: str, options: Mapping[str, Any]) -> SceneSpec | None:
        if challenge := challenge_at(f"{NAME}/{name}"):
            return make_spec(challenge.address, options, challenge.setup)
        if name not in ORDER_NAMES:
            return None
        # The address names the order, so the option only changes which address it is.
        order = options["order"] if options.get("order") in ORDER_NAMES else name
        rest = {key: value for key, value in options.items() if key != "order" or value not in ORDER_NAMES}
        return make_spec(f"{NAME}/{order}", rest, Setup(order_name=order))

    def scene_files(self) -> SceneFiles:
        return SceneFiles(briefs.FORMAT, resolve_brief)

    def build(self, spec: SceneSpec) -> Scene:
        return StackyScene(spec)

    def agents(self) -> Sequence[AgentEntry]:
        from .agents import agent_entries

        return agent_entries()

    def training(self) -> Learners:
        from .agents import LEARNERS, load_agent, train

        return Learners(LEARNERS, train, load_agent)

    def environment(self, spec: SceneSpec) -> tuple[str, dict[str, Any], dict[str, Any]] | None:
        """An envelope or an overhang has no keyword: it needs its brief."""
        stored, original = setup_of(spec).spec(NAME).setup, Setup().spec(NAME).setup
        if stored["envelope"] is not None or stored["overhang"]:
            return None
        return "playhead/Stacky-v0", {key: stored[key] for key in OPTIONS if stored[key] != original[key]}, {}

    def address_of(self, env_id: str) -> str:
        return f"{self.name}/random" if re.search(r"(?<![0-9A-Za-z])Stacky-v[0-9]", env_id) else ""

    def with_keywords(self, address: str, keywords: Mapping[str, Any]) -> str:
        options = dict(keywords)
        return super().with_keywords(str(options.pop("brief", address)), options)

    def importer(self) -> Importer:
        from .files.importer import import_runs, recognises

        return Importer("Stacky needs actions with blocks, seed or scene", recognises, import_runs)


def resolve_brief(path: Path, document: Mapping[str, Any], options: Mapping[str, Any]) -> SceneSpec:
    return make_spec(str(path), options, briefs.parse_brief(document, path))


SIMULATOR = StackySimulator()
