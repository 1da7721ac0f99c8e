"""Going to the next frame where a value or a contact meets a condition."""

from imgui_bundle import imgui

from ....sim.debug.series import CONDITIONS, CONTACT
from ...plugin.parts import Part
from ...ui import widgets
from ...ui.theme import px

# A contact's series is 1 while the bodies touch, so these are conditions on that.
_CONTACT_CONDITIONS = {"begins": "is above", "ends": "is below"}


class Search(Part):
    """The condition stays after its line has been closed, so that a key can repeat it."""

    _name, _condition, _value = "", "", 0.0
    _outcome = ""

    @property
    def is_set(self) -> bool:
        return self._name in self.bench.lanes.offered

    def ui(self) -> None:
        """One line."""
        lanes = self.bench.lanes
        lanes.find_contacts()
        before = (self._name, self._condition, self._value)
        imgui.align_text_to_frame_padding()
        imgui.text_unformatted("Go to where")
        imgui.same_line()
        width = min(max(imgui.get_content_region_avail().x - px(370), px(110)), px(290))
        self._name = _chosen("Quantity", list(dict.fromkeys([*lanes.shown, *lanes.offered])), self._name, width)
        is_contact = self._name.startswith(CONTACT)
        imgui.same_line(0, px(3))
        conditions = list(_CONTACT_CONDITIONS if is_contact else CONDITIONS)
        self._condition = _chosen("Condition", conditions, self._condition, px(94))
        if not is_contact and self._condition != "changes":
            imgui.same_line(0, px(3))
            imgui.set_next_item_width(px(56))
            _, self._value = imgui.input_float("##Threshold", self._value, format="%g")
        if before != (self._name, self._condition, self._value):
            self._outcome = ""
        imgui.same_line()
        if widgets.button("Back###Previous match", "The last frame before this one where it comes true"):
            self._outcome = self.go(-1)
        imgui.same_line(0, px(3))
        if widgets.button("Next###Next match", "The next frame where it comes true", keys="F3", is_primary=True):
            self._outcome = self.go(1)
        imgui.same_line()
        waiting = "Finding contacts…" if lanes.is_finding_contacts else ""
        imgui.text_disabled(self._outcome or waiting)

    def go(self, direction: int) -> str:
        """Moves to where the condition next comes true, and says how that went."""
        series, playback = self.bench.lanes.offered[self._name], self.viewer.playback
        if self._name.startswith(CONTACT):
            frames = series.frames_where(_CONTACT_CONDITIONS[self._condition], 0.5)
            frames = frames[frames > 0] if self._condition == "ends" else frames  # Apart at the start is no parting.
        else:
            frames = series.frames_where(self._condition, self._value)
        ahead = frames[(frames - playback.frame) * direction > 0]
        if not len(frames):
            return "Never in this run"
        if not len(ahead):
            return "No later match" if direction > 0 else "No earlier match"
        playback.seek(int(ahead[0 if direction > 0 else -1]))
        return f"Match {(frames <= playback.frame).sum():,} of {len(frames):,}"


def _chosen(name: str, options: list[str], chosen: str, width: float) -> str:
    return options[widgets.combo(name, options, options.index(chosen) if chosen in options else 0, width)]
