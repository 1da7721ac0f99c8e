"""What the agent saw and did at the playhead, and which of its inputs swayed it."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np
from imgui_bundle import imgui

from ....sim.core.abilities import ShowsObservation
from ....sim.core.drawing import Drawing
from ....sim.core.drawing.projection import Projection
from ....sim.core.extras.questioning import TintsObservation
from ....sim.core.run import INFO_PREFIX
from ....sim.core.scene import SceneInfo
from ....sim.debug.questioning.dependence import Dependence
from ....sim.debug.series import action_names
from ...plugin import Context, Panel, asking
from ...state.keyed import kept_while
from ...ui import widgets
from ...ui.canvas import Canvas, mouse_from, value_under
from ...ui.theme import px
from . import tints

_MAX_NUMBERS = 256
_PLAYING_PICTURES_PER_S = 8
_TINT_TIP = "Tints each input by how much the action depends on it at this frame. The policy is asked many times."


class ObservationPanel(Panel):
    id = "observation"
    title = "Observation"

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._canvases: list[Canvas] = []

    def ui(self) -> None:
        viewer = self.viewer
        run, frame = viewer.run, viewer.frame
        question = self.bench.dependence
        asking.switch_ui(self.ctx, question, "Tint what sways the action", _TINT_TIP)
        if question.answer is not None:
            tints.scale_ui(question.answer)
            for index, drawing in enumerate(self._tinted_drawings(question.answer)):
                self._picture_ui(drawing, index)
            tints.parts_ui(question.answer)
        else:
            if question.is_on:
                asking.status_ui(self.ctx, question)
            if isinstance(viewer.scene, ShowsObservation):
                self._picture_ui(self._drawing(viewer.scene, self._pictured_frame()))
        step = run.step_at(frame)
        step = min(step, len(run.steps) - 1) if len(run.steps) == 1 else step
        if step < len(run.steps) and imgui.collapsing_header(f"Action of step {step}###Action"):
            action = np.ravel(run.actions[step])
            values = dict(zip(action_names(viewer.info, len(action)), map(_numbers, action), strict=True))
            values |= {"reward": _numbers(run.rewards[step])}
            values |= {"cost": _numbers(run.costs[step])} if viewer.info.has_cost else {}
            widgets.facts("action", values)
            extras = {name: value for name, value in run.extras.get(step, {}).items() if value.dtype.kind in "biuf"}
            _extras_ui({name: _numbers(value) for name, value in extras.items()})
        if imgui.collapsing_header("Values"):
            widgets.facts("observation", _named(viewer.scene.recall(run, frame), viewer.info))

    def close(self) -> None:
        for canvas in self._canvases:
            canvas.delete()

    def _pictured_frame(self) -> int:
        """While playing, a few pictures a second are enough, and leave the time to the scene."""
        if not self.viewer.playback.is_playing:
            return self.viewer.frame
        return min(self._frame_at(int(time.monotonic() * _PLAYING_PICTURES_PER_S)), self.viewer.run.last_frame)

    @kept_while(lambda self: self.viewer.showings)
    def _frame_at(self, tick: int) -> int:
        return self.viewer.frame

    @kept_while(lambda self: (self.viewer.revision, self.viewer.view.settings, self.viewer.view.backdrop))
    def _drawing(self, scene: ShowsObservation, frame: int) -> Drawing:
        return scene.draw_observation(self.viewer.run, frame, self.viewer.view)

    @kept_while(lambda self: (self.viewer.view.backdrop, self.viewer.view.colour_blind))
    def _tinted_drawings(self, found: Dependence) -> list[Drawing]:
        """The scene's own picture of the observation with tints, or else each of its images with theirs."""
        viewer, levels = self.viewer, found.levels()
        if isinstance(viewer.scene, TintsObservation):
            drawing = viewer.scene.tint_observation(viewer.run, found.frame, viewer.view, levels)
            if drawing is not None:
                return [drawing]
        return [tints.tinted_image(part, levels[part.name], viewer.view) for part in found.parts if part.is_image]

    def _picture_ui(self, drawing: Drawing, index: int = 0) -> None:
        if index == len(self._canvases):
            self._canvases.append(Canvas(self.ctx.screen.renderer))
        above_and_below = px(156 if self.bench.dependence.is_on else 126)
        corner = imgui.get_cursor_screen_pos()
        room_width = imgui.get_content_region_avail().x
        # Sized by the panel, not by what is left of it, so that a scroll bar cannot make it flicker.
        side = int(max(min(imgui.get_window_width() - px(32), imgui.get_window_height() - above_and_below), px(100)))
        origin = (corner.x + max(room_width - side, 0) // 2, corner.y)
        self._canvases[index].paint(drawing, origin, (side, side), samples=1)
        imgui.set_cursor_screen_pos(origin)
        imgui.invisible_button(f"observation {index}" if index else "observation", (side, side))
        if imgui.is_item_hovered() and (
            text := value_under(drawing, Projection(drawing, (side, side)), mouse_from(origin))
        ):
            imgui.set_tooltip(text)
        widgets.legend(drawing.legend)
        if drawing.caption:
            with widgets.font(13.0):
                widgets.faint(drawing.caption)


def _extras_ui(extras: Mapping[str, str]) -> None:
    """Lists what the agent and what the environment reported with a step, each under its own heading."""
    agents = {name: text for name, text in extras.items() if not name.startswith(INFO_PREFIX)}
    scenes = {name.removeprefix(INFO_PREFIX): text for name, text in extras.items() if name not in agents}
    if agents:
        widgets.section("From the agent")
        widgets.facts("extras", agents)
    if scenes:
        widgets.section("From the environment")
        widgets.facts("info", scenes)


def _parts(observation: Any, path: tuple[str, ...] = ()) -> dict[str, str]:
    """The numbers in an observation of dictionaries and tuples, by the keys that lead to them. Text is left out."""
    if isinstance(observation, str):
        return {}
    if not isinstance(observation, Mapping | tuple):
        return {"/".join(path): _numbers(observation)}
    parts: dict[str, str] = {}
    for key, part in observation.items() if isinstance(observation, Mapping) else enumerate(observation):
        parts |= _parts(part, (*path, str(key)))
    return parts


def _named(observation: Any, info: SceneInfo) -> dict[str, str]:
    if isinstance(observation, Mapping | tuple):
        return _parts(observation)
    if isinstance(observation, str):
        return {}
    flat = np.ravel(observation)
    return {each.name: _numbers(flat[each.start : each.stop]) for each in info.observation_fields} or {
        "observation": _numbers(observation)
    }


def _numbers(values: Any) -> str:
    array = np.asarray(values)
    if array.size > _MAX_NUMBERS:
        return f"{' × '.join(map(str, array.shape))} values, {array.min():.4g} to {array.max():.4g}"
    return "  ".join(f"{value:.4g}" for value in array.ravel().tolist())
