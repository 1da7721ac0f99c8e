"""The list from which the user chooses an agent, wherever one is needed."""

from collections.abc import Sequence
from pathlib import Path

from imgui_bundle import imgui

from ...sim.core.address import SceneSpec, distinct_agent_name
from ...sim.core.simulator import AgentEntry
from ...sim.policies.loading import AGENT_FILE_SUFFIXES, agent_entries, default_agent
from ..ui import widgets
from ..ui.abbreviating import abbreviated
from ..ui.file_dialog import ask_open
from ..ui.theme import px
from .agent_dialog import AgentDialog
from .parts import Context


class AgentPicker:
    """Every picker shows and changes the one choice, `Workbench.agent`."""

    def __init__(self, ctx: Context) -> None:
        self._ctx, self._bench = ctx, ctx.bench
        self._spec: SceneSpec | None = None
        self._entries: Sequence[AgentEntry] = ()

    def prefer_runs_checkpoint(self) -> None:
        """Chooses the checkpoint that played the run on show, if the user has never chosen for this simulator."""
        bench, spec = self._bench, self._bench.viewer.run.spec
        if spec.simulator in bench.settings.agents or bench.agent_for(spec) != default_agent(spec):
            return
        if (checkpoint := bench.asked_policy.unlisted_checkpoint(())) is not None:
            bench.choose_agent(checkpoint)

    def ui(self, spec: SceneSpec, label: str = "##Agent", width: float = -1.0) -> None:
        """A list of who can play a scene. `label` follows it, unless that starts with "##"."""
        bench = self._bench
        if spec != self._spec:
            self._spec, self._entries = spec, agent_entries(spec)
            bench.agent_for(spec)
        names = {name: distinct_agent_name(name, bench.settings.own_agents) for name in bench.settings.own_agents}
        imgui.set_next_item_width(width)
        room = imgui.calc_item_width() - imgui.get_frame_height() - 2 * imgui.get_style().frame_padding.x
        preview = abbreviated(names.get(bench.agent, bench.agent), room, among=tuple(names.values()))
        if not imgui.begin_combo(label, preview.replace("##", "# #"), imgui.ComboFlags_.height_largest):
            descriptions = {entry.name: entry.description for entry in self._entries}
            widgets.tooltip(descriptions.get(bench.agent, bench.agent))
            return
        for entry in self._entries:
            if widgets.row(entry.name, is_selected=entry.name == bench.agent):
                bench.pick_agent(entry.name)
            imgui.same_line(px(90))
            imgui.text_disabled(widgets.shortened(entry.description, px(360)))
        for index, (name, shown) in enumerate(names.items()):
            if widgets.row(shown, is_selected=name == bench.agent, key=index):
                bench.pick_agent(name)
            widgets.tooltip(name)
        imgui.separator()
        self._others_ui()
        imgui.end_combo()

    def _others_ui(self) -> None:
        """The ways to an agent that is not yet in the list."""
        ctx, bench = self._ctx, self._bench
        checkpoint = bench.asked_policy.unlisted_checkpoint(bench.settings.own_agents)
        if checkpoint is not None:
            shown = distinct_agent_name(checkpoint, bench.settings.own_agents)
            if widgets.row(f"This run's: {shown}"):
                ctx.later(bench.choose_agent, checkpoint)
            widgets.tooltip(checkpoint)
        if widgets.row("A file: ONNX, trained weights or Python…"):
            ask_open(ctx, "Choose a policy", self._choose_file, suffixes=[*AGENT_FILE_SUFFIXES, ".py"])
        if widgets.row("module:callable…"):
            ctx.ask(AgentDialog("", bench.choose_agent))
        if bench.agent in bench.settings.own_agents and widgets.row("Keywords and Python…"):
            ctx.ask(AgentDialog(bench.agent, bench.choose_agent))

    def _choose_file(self, path: Path) -> None:
        if path.suffix.lower() != ".py":
            self._bench.choose_agent(str(path))
            return
        self._ctx.ask(AgentDialog(f"{path}:policy", self._bench.choose_agent))
