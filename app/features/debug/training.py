"""A training folder: its curves with the checkpoints marked on them, to watch, compare and score."""

import dataclasses
import functools
import posixpath
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from imgui_bundle import imgui, implot

from ....sim import registry
from ....sim.core.address import SceneSpec, join_options, short_scene_name
from ....sim.core.drawing.shapes import with_alpha
from ....sim.core.errors import InputError
from ....sim.core.learning import Curve, TrainingCheckpoint
from ....sim.core.run import Run
from ....sim.debug.series import Series
from ....sim.exchange.training.asking import assumption
from ....sim.exchange.training.curves import ABANDONED_FACT
from ....sim.jobs import Job
from ....sim.learning.evaluation import EPISODES
from ...operations.charts.request import Results
from ...plugin import Command, Context, Panel
from ...state.trainings import OpenTraining
from ...ui import widgets
from ...ui.abbreviating import abbreviated
from ...ui.theme import px, theme
from .chart_export import export_buttons_ui
from .curves import color_of, show_pair
from .training_scene import ask_for_scene, once_scene_is_known

T = TypeVar("T")

_MOST_PLOTS = 6
_REACH_PX = 14
_NEIGHBOURS = 30  # A checkpoint's name is told from those of so many before and after it.
_OVERRIDES = (
    ("Sample actions", "deterministic", False),
    ("Give raw observations", "normalizer", "none"),
    ("Rescale actions", "actions", "rescale"),
    ("Skip unknown wrappers", "wrappers", "skip"),
    ("Play any task", "task", "any"),
)


class TrainingPanel(Panel):
    id = "training"
    title = "Training"
    needs_scene = False

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._opened: OpenTraining | None = None
        self._points: dict[int, tuple[Curve, Series]] = {}  # By `id(curve)`, which stays valid while it is held here.
        self._where: tuple[object, SceneSpec | None] | None = None  # Where checkpoints play, after what decides that.

    @classmethod
    def commands(cls) -> list[Command]:
        return [Command("training.show", "", cls.show, menu="")]

    def show(self, opened: OpenTraining) -> None:
        self._opened = opened
        self.ctx.reveal(self.id)

    def ui(self) -> None:
        found = self.bench.trainings.found
        if not found and self.bench.trainings.is_reading:
            widgets.faint("Looking for curves and checkpoints…")
            return
        if not found:
            widgets.faint(
                "Open a training folder of OmniSafe, SafePO, Stable-Baselines3, CleanRL or ML-Agents, or drop it on "
                "this window, to see its curves and watch its checkpoints."
            )
            return
        opened = self._opened if self._opened in found else found[-1]
        width = imgui.get_content_region_avail().x
        imgui.begin_child("quantities", (min(px(220), width * 0.22), 0))
        if len(found) > 1:
            self._opened = found[widgets.combo("Folder", [each.folder.name for each in found], found.index(opened))]
        self._export_ui(found, opened)
        plotted = self._quantities_ui(opened)
        imgui.end_child()
        imgui.same_line()
        imgui.begin_child("plots", (-min(px(290), width * 0.3), 0))
        implot.push_style_var(implot.StyleVar_.fit_padding, imgui.ImVec2(0.1, 0.15))  # Room for the outermost dots.
        try:
            self._plots_ui(opened, plotted)
        finally:
            implot.pop_style_var()
        imgui.end_child()
        imgui.same_line()
        imgui.begin_child("checkpoints")
        self._checkpoints_ui(opened)
        imgui.end_child()

    def _export_ui(self, found: Sequence[OpenTraining], opened: OpenTraining) -> None:
        """Offers a figure of the ticked curves, in all the folders that are open."""
        if results := [Results(each.folder, (), each.training) for each in found if each.training.curves]:
            with widgets.font(13.0):
                export_buttons_ui(self.ctx, lambda: results, opened.plotted or ())

    def _quantities_ui(self, opened: OpenTraining) -> list[str]:
        names = dict.fromkeys(map(_quantity_of, opened.training.curves))
        usual = opened.training.usual_names
        plotted = opened.plotted
        if plotted is None:
            plotted = usual or list(names)[:1]
        listed = list(dict.fromkeys([*usual, *names]))
        with widgets.font(13.0):
            for index in widgets.visible_rows(len(listed)):
                if _tick(name := listed[index], name in plotted):
                    opened.plotted = _toggled(plotted, name, _MOST_PLOTS)
                widgets.tooltip(name)
                imgui.same_line()
                if widgets.row(name, key=index):
                    opened.plotted = _toggled(plotted, name, _MOST_PLOTS)
        return plotted

    def _plots_ui(self, opened: OpenTraining, plotted: Sequence[str]) -> None:
        if not plotted:
            widgets.faint("Tick a curve." if opened.training.curves else "This folder holds no curves.")
            return
        room, gap = imgui.get_content_region_avail(), imgui.get_style().item_spacing
        rows = max(1, min(len(plotted), int(room.y // px(220))))
        columns = -(-len(plotted) // rows)
        size = ((room.x + gap.x) / columns - gap.x, (room.y + gap.y) / -(-len(plotted) // columns) - gap.y)
        earlier, self._points = self._points, {}
        for index, name in enumerate(plotted):
            curves = [curve for curve in opened.training.curves if _quantity_of(curve) == name]
            self._points |= {id(curve): earlier.get(id(curve)) or (curve, _series_of(curve)) for curve in curves}
            if index % columns:
                imgui.same_line()
            flags = implot.Flags_.no_frame | implot.Flags_.no_menus | implot.Flags_.no_box_select
            flags |= implot.Flags_.no_mouse_text
            if len(curves) < 2:
                flags |= implot.Flags_.no_legend
            if curves and implot.begin_plot(f"{name.replace('##', '# #')}###plot {index}", size, flags):
                try:
                    self._plot_ui(opened, curves)
                finally:
                    implot.end_plot()

    def _plot_ui(self, opened: OpenTraining, curves: Sequence[Curve]) -> None:
        implot.setup_axes("", "", implot.AxisFlags_.auto_fit, implot.AxisFlags_.auto_fit)
        for index, curve in enumerate(curves):
            x, y = self._points[id(curve)][1].thinned
            spec = implot.Spec(line_color=color_of(index), line_weight=px(2))
            legend = curve.title.removeprefix(_quantity_of(curve)).replace("##", "# #")
            implot.plot_line(f"{legend}##{index}", x, y, spec)
        if not (marked := [each for each in opened.training.checkpoints if each.step is not None]):
            return
        steps, colors = np.array([each.step for each in marked], float), theme.colors
        first = self._points[id(curves[0])][1]
        values = np.interp(steps, first.frames, first.values, left=np.nan, right=np.nan)
        is_logged = np.isfinite(values)  # A checkpoint from before or after the log has a line, but no value.
        implot.plot_inf_lines("##steps", steps, implot.Spec(line_color=with_alpha(colors.faint, 0.35)))
        is_picked = np.array([each in opened.picked for each in marked])
        for label, among, color, radius in (
            ("##all", ~is_picked, colors.text, 3.5),
            ("##on", is_picked, colors.warning, 6),
        ):
            spec = implot.Spec(
                marker=implot.Marker_.circle, marker_size=px(radius), marker_fill_color=color, marker_line_color=color
            )
            implot.plot_scatter(label, steps[among & is_logged], values[among & is_logged], spec)
        if not implot.is_plot_hovered():
            return
        index = int(np.abs(steps - implot.get_plot_mouse_pos().x).argmin())
        if abs(implot.plot_to_pixels(steps[index], 0.0).x - imgui.get_mouse_pos().x) < px(_REACH_PX):
            nearest = marked[index]
            imgui.set_mouse_cursor(imgui.MouseCursor_.hand)
            value = f": {values[index]:.4g}" if is_logged[index] else ""
            imgui.set_tooltip(
                f"{nearest.name}\nStep {nearest.step:,}{value}\n"
                "Click to watch it. Right-click to compare it with the last one."
            )
            if imgui.is_mouse_clicked(0):
                self._play_later(self._watch, opened, nearest)
            elif imgui.is_mouse_clicked(1):
                self.ctx.later(self._pick, opened, nearest)

    def _checkpoints_ui(self, opened: OpenTraining) -> None:
        checkpoints = opened.training.checkpoints
        if not checkpoints:
            widgets.faint("This folder holds no checkpoints.")
            return
        tip = f"Plays them on the same {EPISODES} seeds, and shows which is better, and where"
        if widgets.button("Score all", tip):
            self._play_later(self._score, opened, checkpoints[-1], checkpoints)
        widgets.flow("Score the two")
        if widgets.button("Score the two", tip, is_enabled=len(opened.picked) == 2):
            pair = _in_order(opened)
            self._play_later(self._score, opened, pair[0], pair)
        widgets.flow("Story")
        if widgets.button("Story###training story", "A film of the same seed at each checkpoint, over the curve"):
            self._play_later(self._film, opened, None)
        if opened.training.task.can_be_stated:
            widgets.flow("Scene…")
            if widgets.button("Scene…###training scene", "Say what it was trained on. That is remembered"):
                self.ctx.later(ask_for_scene, self.ctx, opened)
        widgets.flow("Options")
        tip = "For checkpoints that are refused. An override labels every run"
        if widgets.button("Options###training options", tip, is_primary=bool(opened.overrides)):
            imgui.open_popup("overrides")
        if imgui.begin_popup("overrides"):
            _overrides_ui(opened)
            imgui.end_popup()
        widgets.flow("Diagnose")
        tip = "Experiments on the ticked checkpoint, or else the last, and reads the logs for what went wrong"
        if widgets.button("Diagnose###diagnose checkpoint", tip):
            self._play_later(self._diagnose, opened, (opened.picked or checkpoints)[-1])
        with widgets.font(13.0):
            widgets.faint(f"Click one to watch it, or tick two to compare. {self._scene_ui(opened)}")
            imgui.begin_child("list")
            names = _without_shared_folders(tuple(each.name for each in checkpoints))
            for index in widgets.visible_rows(len(checkpoints)):
                checkpoint = checkpoints[index]
                if _tick(checkpoint.name, checkpoint in opened.picked):
                    self.ctx.later(self._pick, opened, checkpoint)
                imgui.same_line()
                step = "" if checkpoint.step is None else f", step {checkpoint.step:,}"
                room = imgui.get_content_region_avail().x - imgui.calc_text_size(step).x
                neighbours = names[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS]
                name = abbreviated(names[index], room, among=neighbours)
                if widgets.row(f"{name}{step}", key=index):
                    self._play_later(self._watch, opened, checkpoint)
                widgets.tooltip(checkpoint.name)
            imgui.end_child()

    def _scene_ui(self, opened: OpenTraining) -> str:
        """Offers the open scene, if it is not the folder's. Returns a sentence on where checkpoints play."""
        task, shown = opened.training.task, self.viewer.run.spec if self.viewer.has_scene else None
        if task.doubt:
            return f"The folder {task.doubt}. You will be asked."
        if task.problem:
            return f"They were trained on {task.problem}."
        if not task.address:
            return "They play the open scene, since the folder names none."
        if self._where is None or self._where[0] != (task, shown, opened.uses_open_scene):
            self._where = (task, shown, opened.uses_open_scene), opened.scene_for(task, shown)
        address = self._where[1].address if self._where[1] else task.address
        if shown is not None and shown.address != task.address:
            widgets.flow("[  ] Play the open scene")  # The brackets take the room of its box.
            is_changed, is_on = imgui.checkbox("Play the open scene", address != task.address)
            opened.uses_open_scene = is_on if is_changed else opened.uses_open_scene
            widgets.tooltip(f"The folder names {task.address}")
        if address == task.address and (assumed := assumption(task)):
            return f"The folder {assumed}."
        return f"They play {short_scene_name(address)}."

    def _play_later(
        self, action: Callable[..., object], opened: OpenTraining, checkpoint: TrainingCheckpoint | None, *more: object
    ) -> None:
        """Does something that plays checkpoints, once their scene is known and any environment of theirs has started.

        Args:
            action: Takes `opened`, `checkpoint`, the scene's spec, the seed of the run on show there, and `more`.
        """

        def act(spec: SceneSpec) -> None:
            is_shown = self.viewer.has_scene and self.viewer.run.spec == spec
            action(opened, checkpoint, spec, (self.viewer.run.seed or 0) if is_shown else 0, *more)

        def find_scene() -> None:
            spec = self._scene_of(opened, checkpoint)
            if opened.task_of(checkpoint).is_hosted:
                self.bench.preparations.describe(spec, act, slot=action)
            else:
                act(spec)

        self.ctx.later(once_scene_is_known, self.ctx, opened, find_scene)

    def _scene_of(self, opened: OpenTraining, checkpoint: TrainingCheckpoint | None) -> SceneSpec:
        """Where the checkpoints play."""
        run, task = self.viewer.run if self.viewer.has_scene else None, opened.task_of(checkpoint)
        if (spec := opened.scene_for(task, None if run is None else run.spec)) is None:
            if task.problem:
                raise InputError(f"{opened.folder.name} was trained on {task.problem}. No one scene here plays that.")
            self.ctx.reveal("library")
            raise InputError(f"{opened.folder.name} names no scene. Open one from the library, then come back here.")
        if task.is_trusted:
            registry.trust_typed(task.address)
        return spec

    def _film(self, opened: OpenTraining, _: None, spec: SceneSpec, seed: int) -> None:
        training = dataclasses.replace(opened.training, checkpoints=opened.to_play(opened.training.checkpoints))
        self.ctx.run("film.training", training, spec, seed)

    def _watch(self, opened: OpenTraining, checkpoint: TrainingCheckpoint, spec: SceneSpec, seed: int) -> None:
        agent = opened.to_play([checkpoint])[0].agent

        def start() -> None:
            opened.picked = [checkpoint]
            self.bench.jobs.cancel(self)
            self.viewer.start(spec, seed, self.bench.documents.playground, then=hand_over)

        def hand_over() -> None:
            self.viewer.compare(None)
            self.bench.choose_agent(agent)
            self.bench.pilot.hand_to(agent, from_start=True)
            self.ctx.reveal(self.id)

        self.ctx.leave_editor(start)

    def _diagnose(self, opened: OpenTraining, checkpoint: TrainingCheckpoint, spec: SceneSpec, seed: int) -> None:
        agent = opened.to_play([checkpoint])[0].agent

        def start() -> None:
            if self.viewer.has_scene and self.viewer.run.spec == spec:
                diagnose()
            else:
                self.viewer.start(spec, seed, self.bench.documents.playground, then=diagnose)

        def diagnose() -> None:
            self.bench.choose_agent(agent)
            self.ctx.run("diagnose.start", agent)

        self.ctx.leave_editor(start)

    def _pick(self, opened: OpenTraining, checkpoint: TrainingCheckpoint) -> None:
        """Ticks or unticks a checkpoint. Once two are ticked, both play the same seed."""
        opened.picked = _toggled(opened.picked, checkpoint, 2)
        self.bench.jobs.cancel(self)
        if len(opened.picked) == 2:
            self._play_later(self._play_both, opened, checkpoint)

    def _play_both(self, opened: OpenTraining, _: TrainingCheckpoint, spec: SceneSpec, seed: int) -> None:
        from ...operations.playing import play_each

        if len(opened.picked) != 2:  # One was unticked while the environment started.
            return
        agents = {each.agent: each.name for each in opened.to_play(_in_order(opened))}
        job = Job("Playing both", play_each, spec, seed, agents)
        self.bench.jobs.start(job, on_partial=self._show_broken, on_result=self._show_both, owner=self)

    def _show_broken(self, run: Run) -> None:
        playground = self.bench.documents.playground
        self.ctx.show(playground, playground.add(run))

    def _show_both(self, runs: list[Run]) -> None:
        playground = self.bench.documents.playground
        for run in runs:
            playground.add(run)
        show_pair(self.ctx, playground, [run.uid for run in runs], self.id)

    def _score(
        self,
        opened: OpenTraining,
        baseline: TrainingCheckpoint,
        spec: SceneSpec,
        _: int,
        checkpoints: Sequence[TrainingCheckpoint],
    ) -> None:
        from ...operations.evaluating import evaluate_checkpoints

        job = Job(
            "Scoring",
            evaluate_checkpoints,
            spec.address,
            folder=opened.folder.name,
            training=opened.training,
            checkpoints=opened.to_play(checkpoints),
            baseline=baseline,
        )
        self.bench.jobs.start(job, on_partial=self._show_scores, on_result=self._show_scores)

    def _show_scores(self, result: object) -> None:
        """Opens an evaluation's recording. That comes early if a checkpoint has failed."""
        from ...operations.evaluating import Evaluation

        if isinstance(result, Evaluation):
            self.viewer.compare(None)
            self.ctx.run("file.open_path", result.recording)


def _overrides_ui(opened: OpenTraining) -> None:
    for title, key, value in _OVERRIDES:
        is_changed, is_on = imgui.checkbox(title, opened.overrides.get(key) == value)
        widgets.tooltip(join_options("", {key: value}))
        if is_changed and is_on:
            opened.overrides[key] = value
        elif is_changed:
            del opened.overrides[key]


@functools.lru_cache(maxsize=4)
def _without_shared_folders(names: tuple[str, ...]) -> tuple[str, ...]:
    """Checkpoints' names, without the folders that they all lie in."""
    shared = posixpath.commonpath([posixpath.dirname(name) for name in names])
    return tuple(name.removeprefix(f"{shared}/") for name in names)


def _tick(name: str, is_on: bool) -> bool:
    """Draws a small checkbox, and returns whether it was clicked."""
    imgui.push_style_var(imgui.StyleVar_.frame_padding, (0, 0))
    is_clicked = imgui.checkbox(f"###tick {name}", is_on)[0]
    imgui.pop_style_var()
    return is_clicked


def _toggled(chosen: Sequence[T], item: T, most: int) -> list[T]:
    """Adds an item to those chosen, or takes it out. Past `most`, the oldest choice makes room."""
    return [each for each in chosen if each != item] if item in chosen else [*chosen, item][-most:]


def _in_order(opened: OpenTraining) -> list[TrainingCheckpoint]:
    return sorted(opened.picked, key=lambda checkpoint: checkpoint.step or 0)


def _quantity_of(curve: Curve) -> str:
    """Names a curve's plot. A stretch that a restart abandoned shares that of the curve that replaced it."""
    return curve.facts.get(ABANDONED_FACT, curve.y_name)


def _series_of(curve: Curve) -> Series:
    return Series(np.array(curve.x), np.array(curve.y))
