"""Starting a sweep of the open scene."""

from pathlib import Path

from imgui_bundle import imgui

from ....sim import registry
from ....sim.core.address import distinct_agent_name, short_scene_name
from ....sim.core.errors import InputError
from ....sim.core.learning.sweeps import parse_sweeps, points_of
from ....sim.jobs import Job
from ....sim.learning.evaluation import EPISODES, MAX_EPISODES
from ....sim.policies.loading import AGENT_FILE_SUFFIXES, agent_entries
from ...plugin import Context
from ...plugin.agent_dialog import AgentDialog
from ...ui import widgets
from ...ui.dialogs import Dialog, Host, buttons_ui
from ...ui.file_dialog import ask_open
from ...ui.theme import px, theme


class SweepDialog(Dialog):
    """Asks for an option, its values and the agents. The sweep goes on if this is closed, and opens when it is done."""

    title = "Sweep"
    width_px = 560.0

    def __init__(self, ctx: Context) -> None:
        self._ctx, self._spec = ctx, ctx.bench.viewer.run.spec
        self._built_in = [entry.name for entry in agent_entries(self._spec)]
        self._agents = [ctx.bench.agent_for(self._spec)]
        self._name = self._values = self._problem = ""
        self._episodes = EPISODES
        self._job: Job | None = None

    def ui(self, host: Host) -> None:
        widgets.faint(f"Plays every value on the same seeds of {short_scene_name(self._spec.address)}.")
        is_running = self._job is not None and not self._job.is_done
        with widgets.disabled(is_running):
            self._fields_ui()
            self._agents_ui(host)
        if is_running:
            self._progress_ui()
            return
        if problem := self._problem or (self._job and self._job.error and self._job.error.reason):
            widgets.paragraph(problem, theme.colors.bad)
        pressed = buttons_ui("Start", "Cancel")
        if pressed == "Start":
            host.later(self._start)
        elif pressed:
            self.close()

    def _fields_ui(self) -> None:
        if imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        imgui.push_item_width(-px(90))
        self._name = imgui.input_text_with_hint(
            "Option", "An option of the scene, or a keyword of the agent", self._name
        )[1]
        self._values = imgui.input_text_with_hint("Values", "5, 20, 80, 300", self._values)[1]
        self._episodes = min(max(imgui.input_int("Episodes", self._episodes, 5)[1], 1), MAX_EPISODES)
        imgui.pop_item_width()

    def _agents_ui(self, host: Host) -> None:
        widgets.section("Agents")
        own_agents = self._ctx.bench.settings.own_agents
        for index, agent in enumerate(dict.fromkeys([*self._built_in, *own_agents, *self._agents])):
            label = f"{distinct_agent_name(agent, own_agents).replace('##', '# #')}###sweep agent {index}"
            if 0 < index < len(self._built_in):
                imgui.same_line()
            is_changed, is_on = imgui.checkbox(label, agent in self._agents)
            if is_changed:
                self._agents = [each for each in self._agents if each != agent]
                if is_on:
                    self._agents.append(agent)
        if widgets.button("A file…", "ONNX, trained weights or Python"):
            ask_open(host, "Choose a policy", self._add_file, suffixes=[*AGENT_FILE_SUFFIXES, ".py"])
        imgui.same_line()
        if widgets.button("module:callable…", "Your own code, or a file with keywords"):
            host.ask(AgentDialog("", self._add))
        if len(self._agents) > 1:
            widgets.faint(f"The others are compared with {distinct_agent_name(self._agents[0], own_agents)}.")

    def _progress_ui(self) -> None:
        assert self._job is not None
        imgui.progress_bar(self._job.fraction or 0.0, (-1, 0))
        widgets.faint("If you stop it, starting the same sweep again goes on from there.")
        pressed = buttons_ui("Hide", "Stop")
        if pressed == "Stop":
            self._job.cancel()
        elif pressed:
            self.close()

    def _add_file(self, path: Path) -> None:
        if path.suffix.lower() == ".py":
            self._ctx.ask(AgentDialog(f"{path}:policy", self._add))
        else:
            self._add(str(path))

    def _add(self, agent: str) -> None:
        self._ctx.bench.choose_agent(agent)
        self._agents = list(dict.fromkeys([*self._agents, agent]))

    def _start(self) -> None:
        try:
            if not self._agents or not self._name.strip():
                raise InputError("Name an option, such as fade_steps, and tick at least one agent.")
            sweep = parse_sweeps([f"{self._name}={self._values}"])
            points_of(sweep)
        except InputError as error:
            self._problem = str(error)
            return
        self._problem = ""
        from ...operations.evaluating import EvaluationRequest, evaluate

        request = EvaluationRequest(
            setup=self._spec.address,
            agents=tuple(self._agents),
            episodes=self._episodes,
            sweep=sweep,
            is_sweep_typed=True,
        )
        title, bench = f"Sweeping {self._name.strip()}", self._ctx.bench

        def start(_: object) -> None:
            if not self.is_closed:  # It may have been cancelled while the environment started.
                self._job = bench.jobs.start(Job(title, evaluate, request), on_partial=self._show, on_result=self._show)

        bench.preparations.describe(registry.resolve(self._spec.address), start, slot=self)

    def _show(self, result: object) -> None:
        """Opens the sweep's recording. That comes early if an agent has failed."""
        from ...operations.evaluating import Evaluation

        if isinstance(result, Evaluation):
            self.close()
            self._ctx.run("file.open_path", result.recording)
