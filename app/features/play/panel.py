"""The scene's own controls, and handing the run to an agent."""

from imgui_bundle import imgui

from ....sim.core.run import HUMAN, NO_REWARDS, REPLAY_DIFFERS
from ....sim.core.system.desktop import key_names
from ....sim.policies.library.guests import ASKS_FOR_LIBRARY, own_python
from ...plugin import Context, Panel
from ...plugin.agent_dialog import AgentDialog
from ...plugin.agent_picker import AgentPicker
from ...ui import widgets
from ...ui.dialogs import Question
from ...ui.theme import theme, tone_color
from .memory import memory_ui

_MAX_SEED = 2**31 - 1


class PlayPanel(Panel):
    id = "play"
    title = "Play"
    needs_scene = False

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._picker = AgentPicker(ctx)

    def ui(self) -> None:
        if self.ctx.editor is not None:
            self.ctx.editor.panel_ui()
            return
        self._scene_ui()
        self.ctx.tool.panel_ui()
        self._agent_ui()

    def _scene_ui(self) -> None:
        viewer, run = self.viewer, self.viewer.run
        widgets.heading(viewer.info.title)
        widgets.tooltip(run.spec.address)
        self._variants_ui()
        if viewer.run_number is not None:
            widgets.faint(viewer.title_of(run))
            if run.is_finished and viewer.frame == run.last_frame:
                imgui.same_line()
                imgui.text_colored(tone_color(run.outcome or ""), run.outcome or "")
        widgets.tags(run.labels, theme.colors.warning)
        if REPLAY_DIFFERS in run.labels:
            source = f"The return of {run.total_reward:.4g} is the file's."
            if NO_REWARDS in run.labels:
                source = "The file has no rewards, so the return is unknown."
            widgets.faint(
                f"{source} Our replay of its actions parts from it at frame "
                f"{run.info['first_mismatch']}, and returns {run.info['replay_return']:.4g}."
            )
            self.ctx.button("compare.replay", "Compare with our replay")
        if viewer.info.warning:
            widgets.paragraph(viewer.info.warning, theme.colors.warning)
        if self.ctx.tool.uses_seed:
            self._seed_ui()

    def _variants_ui(self) -> None:
        ctx, spec = self.ctx, self.viewer.run.spec
        family = ctx.bench.catalogue.family(spec.simulator, spec.address)
        if len(family) < 2:
            return
        imgui.same_line(imgui.get_cursor_pos_x() + imgui.get_content_region_avail().x - imgui.get_frame_height())
        if imgui.begin_combo("##Variants", "", imgui.ComboFlags_.no_preview | imgui.ComboFlags_.height_large):
            for entry in family:
                tick = widgets.icon("check") if ctx.bench.scores.is_solved(entry.address) else ""
                text = f"{entry.title}  {tick}"
                if widgets.row(text, is_selected=entry.address == spec.address, key=entry.address):
                    ctx.later(ctx.open_scene, entry.address)
            imgui.end_combo()
        widgets.tooltip("Other variants")

    def _seed_ui(self) -> None:
        ctx, run = self.ctx, self.viewer.run
        ctx.button("scene.restart", "Again")
        imgui.same_line()
        ctx.button("scene.reseed", "New seed")
        imgui.same_line()
        imgui.set_next_item_width(-1)
        _, seed = imgui.input_int("##Seed", min(run.seed or 0, _MAX_SEED), 0)
        widgets.tooltip(key_names("The seed. Type one and press Enter."))
        if imgui.is_item_deactivated_after_edit():
            ctx.later(ctx.open_scene, run.spec, max(seed, 0))

    def _agent_ui(self) -> None:
        ctx, pilot = self.ctx, self.bench.pilot
        widgets.section("Agent")
        self._picker.ui(self.viewer.run.spec)
        ctx.buttons({"agent.watch": "Watch", "agent.hand_over": "Hand over here"})
        memory_ui(ctx)
        if (at_work := pilot.agent_at_work) is not None:
            ctx.button("agent.stop", "Stop")
            imgui.same_line()
            widgets.faint(f"Playing step {len(at_work.run.steps)}…" if at_work.play.is_loaded else "Loading…")
        elif (failure := pilot.failures.get(self.viewer.run.uid)) is not None:
            widgets.paragraph(failure.reason, theme.colors.bad)
            if widgets.button("Reload and go on", "Load the policy afresh, and continue from the playhead"):
                ctx.later(pilot.hand_to, self.viewer.run.agent)
            if ASKS_FOR_LIBRARY in failure.reason and widgets.button("Let Stable-Baselines3 load it…"):
                name = f"{self.viewer.run.agent},python={own_python() or 'python'}"
                ctx.ask(AgentDialog(name, self._watch))
            if failure.traceback:
                widgets.flow("Traceback")
                if widgets.button("Traceback"):
                    question = Question("The agent stopped", failure.reason, {"Close": None}, details=failure.traceback)
                    ctx.ask(question)
        elif self.viewer.run.agent != HUMAN:
            widgets.faint("To take over, act at any frame. The agent's run is kept.")

    def _watch(self, agent: str) -> None:
        self.bench.choose_agent(agent)
        self.bench.pilot.hand_to(agent, from_start=True)
