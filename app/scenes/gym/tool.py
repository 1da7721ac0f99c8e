"""Playing any hosted environment by hand. Whatever the user does to another's run makes a branch of it."""

from collections import deque
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from imgui_bundle import imgui

from ....sim.core.columns import Array
from ....sim.core.drawing import Drawing
from ....sim.core.drawing.compose import with_items
from ....sim.core.run import HUMAN
from ....sim.core.system.desktop import key_names
from ....sim.gym.scene import GymScene
from ....sim.gym.spaces import space_of
from ....sim.policies.loading import agent_entries
from ....sim.robots.model import model_of
from ...plugin import Context, Pointer, Tool
from ...ui import widgets
from ...ui.theme import px
from .controls import ActionInputs, Control, ControlValue
from .pushing import MousePush

_MOST_BUTTONS = 24
_MOST_ROWS_SHOWN = 8


class EnvironmentTool(Tool):
    """Keys and buttons take steps only while they are held. A slider starts play, which goes on until a pause."""

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        scene, info = self.viewer.scene, self.viewer.info
        assert isinstance(scene, GymScene)
        space = space_of(scene.facts.action_space)  # As the environment has it. The scene's own is flattened.
        self._controls = ActionInputs(space, names=info.action_names, env_id=scene.facts.env_id)
        self._values = self._controls.neutral_values()  # The sliders', once the user has taken over.
        self._plays_on = False  # Whether steps go on while nothing is held.
        self._presses: deque[ControlValue] = deque()  # Each is owed a step, however soon it was let go.
        self._held: list[ControlValue] = []
        self._held_button: ControlValue | None = None
        self._push: MousePush | None = None
        self._drawing: tuple[Hashable, Drawing] | None = None

    def hint(self) -> str:
        pilot = self.bench.pilot
        if not pilot.can_act:
            return key_names(
                "The run is over. Move the playhead back to try something else, or press Backspace to start again."
            )
        if self._push is not None:
            return "Let go to push. A longer drag pushes harder."
        if pilot.is_driving and self._plays_on:
            return "You are playing. Space pauses."
        pushing = "" if model_of(self.viewer.run) is None else " Drag a body to push it."
        return f"Take over with {self._ways_to_act()}.{pushing}"

    def update(self, elapsed_s: float) -> None:
        pilot, io = self.bench.pilot, imgui.get_io()
        if not pilot.is_driving:
            self._plays_on = False
        is_typing = self.ctx.is_typing or io.key_ctrl or io.key_super or io.key_alt
        self._held = [] if self._held_button is None else [self._held_button]
        self._held_button = None  # The panel sets it again for as long as it is held.
        for letter, setting in () if is_typing else self._controls.keys.items():
            key = getattr(imgui.Key, f"_{letter}" if letter.isdigit() else letter)
            if imgui.is_key_down(key):
                self._held.append(setting)
            if imgui.is_key_pressed(key, repeat=False):
                self._presses.append(setting)
        if not pilot.can_act:
            self._presses.clear()
        elif self._presses and not pilot.is_driving:
            self._values = self._controls.neutral_values()
            presses, self._presses = self._presses, deque()
            self.ctx.later(self._take_over, presses)

    def pointer(self, pointer: Pointer | None) -> bool:
        viewer = self.viewer
        if pointer is None or not self.bench.pilot.can_act:
            self._push = None
            return False
        if pointer.is_pressed:
            self._push = MousePush.take(pointer, viewer.run, frame=viewer.frame, frame_s=viewer.info.frame_s)
            if self._push is not None:
                viewer.playback.pause()
                viewer.playback.seek(self._push.frame)
        push = self._push
        if pointer.is_released:
            self._push = None
        if push is None or not pointer.has_moved:
            return False
        push.follow(pointer)
        if pointer.is_released and push.force_world_n.any():
            self.ctx.later(self._apply_push, push)
        return True

    def drawing(self, drawing: Drawing) -> Drawing:
        if self._push is None or not self._push.force_world_n.any():
            return drawing
        key = (drawing, self._push.force_world_n.tobytes())
        if self._drawing is None or self._drawing[0] != key:
            self._drawing = key, with_items(drawing, self._push.items())
        return self._drawing[1]

    def panel_ui(self) -> None:
        if not self._controls.all:
            return
        widgets.section("Take over")
        with widgets.disabled(not self.bench.pilot.can_act):
            if 0 < len(self._controls.choices) <= _MOST_BUTTONS:
                self._buttons_ui()
            else:
                self._sliders_ui()

    def _buttons_ui(self) -> None:
        """A button for each action of a Discrete space. The one taken at the playhead is lit."""
        start, shown = self._controls.all[0].low, self._shown_values()[0]
        for index, name in enumerate(self._controls.choices):
            setting = ControlValue(0, start + index)
            keys = " or ".join(key.upper() for key, each in self._controls.keys.items() if each == setting)
            if index:
                widgets.flow(name)
            is_taken = len(self.viewer.run.steps) > 0 and setting.value == shown
            widgets.button(name, f"Take action {setting.value:g}. Hold to repeat it.", keys=keys, is_primary=is_taken)
            if imgui.is_item_activated():
                self._presses.append(setting)
                self.ctx.wake()
            if imgui.is_item_active():
                self._held_button = setting

    def _sliders_ui(self) -> None:
        """A slider for each number of the action, which shows the action at the playhead until the user moves it."""
        controls, values = self._controls.all, self._shown_values()
        row_px = imgui.get_frame_height_with_spacing()
        imgui.begin_child("sliders", (0, row_px * min(len(controls), _MOST_ROWS_SHOWN + 0.5)))
        for index in widgets.visible_rows(len(controls), row_px):
            imgui.push_id(index)
            value = _slider_ui(controls[index], float(values[index]))
            imgui.pop_id()
            if value is not None:
                values[index] = value
                self._play_on_with(values)
        imgui.end_child()
        if widgets.button("All to 0", "Set every number as near to 0 as it can be, and play on"):
            self._play_on_with(self._controls.neutral_values())

    def _ways_to_act(self) -> str:
        """The controls that this action space has, in words."""
        letters = [key.upper() for key in "wasd" if key in self._controls.keys]
        digits = [key for key in self._controls.keys if key.isdigit()]
        widget = "the buttons" if 0 < len(self._controls.choices) <= _MOST_BUTTONS else "the sliders"
        if letters:
            return f"{widget}, or {', '.join(letters)}"
        return f"{widget}, or the keys {digits[0]} to {digits[-1]}" if digits else widget

    def _shown_values(self) -> Array:
        """The value of each control: the user's while they play on, and else that of the action at the playhead."""
        run = self.viewer.run
        if self._plays_on:
            return self._values.copy()
        if not len(run.steps):
            return self._controls.neutral_values()
        return np.array(run.actions[min(run.step_at(self.viewer.frame), len(run.steps) - 1)], float).ravel()

    def _play_on_with(self, values: Array) -> None:
        """Holds the controls at these values, and takes over if the user has not yet."""
        self._values = values
        self.ctx.later(self._start_playing_on)

    def _start_playing_on(self) -> None:
        if self.bench.pilot.can_act:
            self._plays_on = True
            self._take_over(())

    def _take_over(self, presses: Iterable[ControlValue]) -> None:
        """Starts taking steps from the playhead, `presses` first. If that fails, none of them is left waiting."""
        self._presses = deque([*presses, *self._presses])
        try:
            self.bench.pilot.drive(self._next_action)
        finally:
            if not self.bench.pilot.is_driving:
                self._presses.clear()

    def _next_action(self) -> Any:
        """The action for the next step, or None once the user has let go of everything."""
        settings = [*self._held, self._presses.popleft()] if self._presses else self._held
        if not settings and not self._plays_on:
            return None
        values = self._values.copy()
        for setting in settings:
            values[setting.control] = setting.value
        return self._controls.action_of(values)

    def _apply_push(self, push: MousePush) -> None:
        """Makes a branch with the push, and lets whoever was playing go on, so that its effect shows."""
        run, pilot = self.viewer.run, self.bench.pilot
        player = next(turn.agent for turn in reversed(run.turns) if turn.frame <= push.frame)
        # A file may name any code as its agent, so only one that the user has chosen is started.
        known = (*self.bench.settings.own_agents, *(entry.name for entry in agent_entries(run.spec)))
        if player != HUMAN and player in known:
            pilot.hand_to(player, edit=push.edit())
            return
        # At the end of the user's own run, the last action may come from a key that is no longer held.
        values = self._values if push.frame == run.last_frame else self._shown_values()
        pilot.edit(push.edit(), frame=push.frame)
        if player == HUMAN:
            self._play_on_with(values)
        else:
            self.ctx.notify("The push acts over the next steps. Hand over to an agent, or take over, to see it.")


def _slider_ui(control: Control, value: float) -> float | None:
    """A control's name and its slider, on one line. Gives the new value if the user moved it."""
    name_px = 0.42 * imgui.get_content_region_avail().x
    imgui.align_text_to_frame_padding()
    imgui.text_disabled(widgets.shortened(control.name, name_px - px(6)))
    widgets.tooltip(control.name)
    imgui.same_line(name_px)
    imgui.set_next_item_width(-1)
    if control.is_whole:
        slider, text = imgui.slider_int, "%d"
        numbers = (int(np.clip(value, control.low, control.high)), int(control.low), int(control.high))
    else:
        slider, text = imgui.slider_float, "%.2f"
        numbers = (value, control.low, control.high)
    is_changed, chosen = widgets.sliding(slider, f"##{control.name}", *numbers, text, imgui.SliderFlags_.always_clamp)
    return float(chosen) if is_changed else None
