"""What the agent said at the playhead, in a column beside the scene."""

from imgui_bundle import imgui

from ....sim.core.extras.words import Saying, Transcript
from ....sim.core.run import Run
from ....sim.recordings.file.summary import PENDING, RunSummary
from ....sim.recordings.recording import Recording
from ...plugin.parts import Part
from ...state.keyed import kept_while
from ...ui import widgets
from ...ui.theme import px, theme, tone_color
from ...ui.widgets import Point

_HIDDEN_FLAG = "words hidden"
_WIDTH_PX, _HIDDEN_WIDTH_PX, _MOST_SHARE = 300, 40, 0.36
_MOST_CHARACTERS = 20_000  # Wrapping a longer text at every frame would slow the window.
_MOST_ATTEMPTS = 100


class WordsColumn(Part):
    def width(self, room_width: float) -> float:
        """0 unless a shown run has text."""
        if not self._has_words:
            return 0.0
        if self.bench.settings.flags.get(_HIDDEN_FLAG):
            return px(_HIDDEN_WIDTH_PX)
        return round(min(px(_WIDTH_PX), _MOST_SHARE * room_width))

    def ui(self, origin: Point, size: Point) -> None:
        flags = self.bench.settings.flags
        is_hidden = flags.get(_HIDDEN_FLAG, False)
        imgui.set_cursor_screen_pos(origin)
        imgui.push_style_color(imgui.Col_.child_bg, theme.colors.panel)
        imgui.push_style_var(imgui.StyleVar_.window_padding, (px(4 if is_hidden else 12), px(8)))
        imgui.begin_child("words", size, imgui.ChildFlags_.always_use_window_padding)
        imgui.pop_style_var()
        imgui.pop_style_color()
        label = widgets.labelled("comment", "" if is_hidden else "The agent's words")
        if widgets.button(f"{label}###Words", "Show the agent's words" if is_hidden else "Hide this column"):
            flags[_HIDDEN_FLAG] = not is_hidden
        if not is_hidden:
            self._attempts_ui()
            self.sayings_ui()
        imgui.end_child()

    def sayings_ui(self) -> None:
        """The texts alone, for a place that is already laid out."""
        for index, (run, transcript) in enumerate(self._transcripts if self._has_words else ()):
            imgui.push_id(index)
            self._run_ui(run, transcript)
            imgui.pop_id()

    @property
    def _has_words(self) -> bool:
        return self.ctx.editor is None and any(transcript.sayings for _, transcript in self._transcripts)

    def _attempts_ui(self) -> None:
        recording, shown = self.viewer.recording, self.viewer.run_number
        attempts = self._attempts(recording, recording.revision, shown)
        if len(attempts) < 2:
            return
        widgets.section("Attempts")
        for index, attempt in enumerate(attempts):
            label, outcome = f"{index + 1}###Attempt {index + 1}", attempt.outcome or PENDING
            if index:
                widgets.flow(label)
            imgui.push_style_color(imgui.Col_.text, tone_color(outcome))
            if widgets.button(label, ", ".join((outcome, *attempt.labels)), is_primary=attempt.number == shown):
                self.ctx.later(self.ctx.show, recording, attempt.number)
            imgui.pop_style_color()

    def _run_ui(self, run: Run, transcript: Transcript) -> None:
        if len(self._transcripts) > 1:
            imgui.spacing()
            widgets.heading(self.viewer.title_of(run), 15.0)
        sayings = transcript.at(self.viewer.playback.frame)
        if not sayings:
            widgets.faint("Nothing yet." if transcript.sayings else "This run has no text.")
        for saying in sayings:
            _saying_ui(saying, has_steps=len(run.steps) > 1)

    @property
    @kept_while(lambda self: (self.viewer.settled_revision, self.viewer.comparison))
    def _transcripts(self) -> list[tuple[Run, Transcript]]:
        other = self.viewer.comparison
        return [(run, Transcript(run)) for run in (self.viewer.run, *([other.run] if other else ()))]

    @kept_while(lambda self: None)
    def _attempts(self, recording: Recording, revision: int, shown: int | None) -> list[RunSummary]:
        """The shown run and its neighbours, if they are numbered attempts at one task."""
        own = None if shown is None else recording.summary(shown)
        attempt = own and own.info.get("attempt")
        if own is None or type(attempt) is not int or not 0 < attempt <= own.number + 1:
            return []
        first, found = own.number - attempt + 1, []
        for number in range(first, min(first + _MOST_ATTEMPTS, len(recording))):
            each = recording.summary(number)
            if (each.scene, each.agent, each.info.get("attempt")) != (own.scene, own.agent, number - first + 1):
                break
            found.append(each)
        return found


def _saying_ui(saying: Saying, *, has_steps: bool) -> None:
    imgui.spacing()
    with widgets.font(13.0, bold=True):
        widgets.faint(f"{saying.name}, step {saying.step}" if has_steps else saying.name)
    widgets.paragraph(saying.text[:_MOST_CHARACTERS])
    if imgui.is_item_clicked():
        imgui.set_clipboard_text(saying.text)
    widgets.tooltip("Click to copy")
    if len(saying.text) > _MOST_CHARACTERS:
        widgets.faint(f"And {len(saying.text) - _MOST_CHARACTERS:,} more characters. Click the text to copy it all.")
