"""The export panel: the film as a video, a figure or a shot file."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from imgui_bundle import imgui

from ....sim.core.drawing import LOOKS
from ....sim.core.drawing.print_sizes import ONE_COLUMN, SIDE_LIMITS_IN, TWO_COLUMNS, PrintSize
from ....sim.core.errors import InputError, PlayheadError
from ....sim.core.system.desktop import shell_line
from ....sim.core.system.files import file_stem
from ....sim.core.system.inputs import guarding_inputs
from ....sim.film import shot_file
from ....sim.film.page import THEMES
from ....sim.film.saving import Filming, is_held
from ....sim.film.shot import DEFAULT_SIZE_PX, QUALITIES
from ....sim.jobs import Job
from ...operations.outputs import check_picture_path
from ...plugin import Command, Context, Panel
from ...state.keyed import kept_while
from ...ui import widgets
from ...ui.dialogs import Question, TextPrompt
from ...ui.file_dialog import ask_save
from ...ui.theme import px, theme
from .capture import RECORDING_KEYS, Capture
from .command_line import command_words

# A format is a file's ending, and for a picture of several stills, the field of the shot that counts them.
_FORMATS = {
    "MP4": (".mp4", ""),
    "WebM": (".webm", ""),
    "GIF": (".gif", ""),
    "WebP": (".webp", ""),
    "Folder of PNGs": ("", ""),
    "PNG of this frame": (".png", ""),
    "PNG filmstrip": (".png", "filmstrip"),
    "PNG multiple exposure": (".png", "exposure"),
    "SVG of this frame": (".svg", ""),
    "SVG filmstrip": (".svg", "filmstrip"),
    "SVG multiple exposure": (".svg", "exposure"),
    "PDF of this frame": (".pdf", ""),
    "PDF filmstrip": (".pdf", "filmstrip"),
    "PDF multiple exposure": (".pdf", "exposure"),
}
_PRESETS = {
    "Slide 1080p": (".mp4", (1920, 1080), 30),
    "README GIF": (".gif", (640, 360), 25),
    "Square": (".mp4", (1080, 1080), 30),
}
_IN_PIXELS, _OTHER_WIDTH = "In pixels", "Another width"
_PRINT_SIZES = {"One column": ONE_COLUMN, "Two columns": TWO_COLUMNS, _OTHER_WIDTH: PrintSize(5.5)}
_LETTERS = {"(a) (b) (c)": "", "(A) (B) (C)": "A", "None": "none"}


class ExportPanel(Panel):
    id = "export"
    title = "Export"

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self.editor = self.bench.shot
        self.capture = Capture(ctx)
        self.job: Job | None = None
        self._folder = Path()  # Of the last export.

    @classmethod
    def commands(cls) -> list[Command]:
        command = functools.partial(Command, menu="File", group="film")
        of_film = functools.partial(command, when=lambda panel: panel.bench.is_filming and panel.editor.timeline)
        toggle = functools.partial(command, is_on=lambda panel: panel.capture.is_recording, keys=RECORDING_KEYS)
        return [
            of_film("film.save", "Save a shot file…", cls._ask_shot_file, "Ctrl+S"),
            of_film("film.write", "", cls._ask_output, menu=""),
            command("film.still", "Take a screenshot", lambda panel: panel.capture.take_screenshot(), "F12", "camera"),
            toggle("film.record", "Record the window", lambda panel: panel.capture.toggle_recording(), icon="circle"),
        ]

    def ui(self) -> None:
        self._start_ui(imgui.get_content_region_avail().x)
        self._file_ui()
        with widgets.font(13.0):  # Below the fields, which then stay put while the user types.
            if problem := self.problem():
                color = theme.colors.faint if self.editor.is_loading else theme.colors.bad
                widgets.paragraph(problem.encode(errors="replace").decode(), color)
                return
        self._command_ui()

    def close(self) -> None:
        self.capture.close()

    @kept_while(lambda self: (self.editor.timeline, self.editor.state, self.editor.problem))
    def problem(self) -> str:
        """Says why the film cannot be written in the chosen format, or "" if it can."""
        from ....renderers.video.export import check_fits
        from ....renderers.video.writers import format_of

        try:
            check_fits(self.editor.filming().shot, format_of(self._output_path()))
        except PlayheadError as error:
            return str(error)
        return ""

    def command(self) -> str:
        """The command line that makes the same file, or "" if the film has to be saved first."""
        editor, recordings, output = self.editor, self.bench.documents.recordings, str(self._output_path())
        shot = editor.located(editor.filming().shot, recordings)
        words = None if any(map(is_held, shot.origins)) else command_words(shot, output)
        if (path := editor.saved_path) and (len(editor.shot.clips) == len(shot.clips)):
            words = ["render", str(path), *(() if shot.time is None else ("--time", f"{shot.time:g}")), "-o", output]
        return shell_line(["playhead", *words]) if words else ""

    def _output_path(self) -> Path:
        editor = self.editor
        clips = editor.timeline.clips if editor.timeline else ()
        titles = (each.clip.title or "".join(tile.info.title for tile in each.tiles[:1]) for each in clips)
        title = editor.saved[0].stem if editor.saved else next(titles, "")
        return self._folder / f"{editor.export_stem or file_stem(title, 'film')}{editor.suffix}"

    def _start_ui(self, width: float) -> None:
        job = self.job
        if job is None or job.is_done:
            label = f"{widgets.icon('film')}  Export…###Start export"
            if widgets.button(label, is_primary=True, is_enabled=not self.problem(), width=width):
                self.ctx.run("film.write")
            return
        seconds, fraction = job.seconds_left, job.fraction
        if fraction is None:
            text = "Starting"
        elif seconds is None:
            text = f"{fraction:.0%}"
        else:
            text = f"{fraction:.0%}, {seconds:.0f} s left"
        imgui.push_style_color(imgui.Col_.plot_histogram, theme.colors.accent)
        imgui.progress_bar(fraction or 0.0, (width - px(76), 0), text)
        imgui.pop_style_color()
        imgui.same_line()
        if widgets.button("Cancel###Cancel export", "No file is left, and an older one is kept", width=-1):
            job.cancel()

    def _ask_output(self) -> None:
        filming = self.editor.filming()
        if self.editor.suffix:  # That dialog asks before it replaces a file.
            ask_save(self.ctx, "Export", self._output_path(), functools.partial(self._start, filming, force=True))
        else:
            take = functools.partial(self._take_folder, filming)
            self.ctx.ask(TextPrompt("A new folder for the frames", str(self._output_path().absolute()), take))

    def _take_folder(self, filming: Filming, name: str) -> None:
        """Starts the export to a typed name. If that holds pictures that Playhead did not draw, it asks first."""
        path = Path(name).expanduser()
        try:
            check_picture_path(path, force=False)
        except InputError:
            answers = {"Replace": lambda: self._start(filming, path, force=True), "Cancel": None}
            self.ctx.ask(Question("Replace the pictures?", f"Playhead did not draw what is in {path}.", answers))
        else:
            self._start(filming, path, force=False)

    def _start(self, filming: Filming, path: Path, *, force: bool) -> None:
        from ...operations.films.export import FilmRequest, check_film, export_film

        request = FilmRequest(shot=filming.shot, output=path.absolute(), force=force, at_hand=filming.runs)
        with guarding_inputs():
            self.bench.note_inputs()
            check_film(request)
        self._folder, self.editor.export_stem = path.parent, path.stem
        self.job = self.bench.jobs.start(
            Job(f"Exporting {path.name}", export_film, request),
            on_partial=lambda note: self.ctx.notify(note.text, "warning"),
            on_result=lambda film: self.ctx.notify(f"Exported {film.output} ({film.summary})", "good"),
        )

    def _ask_shot_file(self) -> None:
        def report(path: Path) -> None:
            self.bench.settings.remember_file(path)
            self.ctx.notify(f"Saved {path}", "good")

        def save(path: Path) -> None:
            self.editor.save(path, self.bench.documents.recordings, lambda: report(path))

        saved = self.editor.saved
        ask_save(
            self.ctx, "Save a shot file", saved[0] if saved else self._output_path().with_suffix(shot_file.SUFFIX), save
        )

    def _edit(self, name: str, result: tuple[bool, Any]) -> None:
        if result[0]:
            self.editor.change(**{name: result[1]})

    def _choose(self, name: str, options: Sequence[str], tip: str = "") -> None:
        with widgets.field(name.capitalize(), tip):
            index = options.index(getattr(self.editor.shot, name))
            chosen = widgets.combo(name.capitalize(), options, index)
            self._edit(name, (chosen != index, options[chosen]))

    def _file_ui(self) -> None:
        editor, shot = self.editor, self.editor.shot
        chosen = next((name for name, each in _PRESETS.items() if each == (editor.suffix, shot.size, shot.fps)), "")
        with widgets.font(13.0):
            if (picked := widgets.choices("preset", list(_PRESETS), chosen)) != chosen:
                editor.suffix, size, fps = _PRESETS[picked]
                editor.change(size=size, fps=fps, filmstrip=0, exposure=0, transparent=False, letters="")
        with widgets.field("Format"):
            formats = list(_FORMATS.values())
            index = formats.index((editor.suffix, editor.counter))
            if (picked := widgets.combo("Format", list(_FORMATS), index)) != index:
                (editor.suffix, counter), stills = formats[picked], editor.stills or 6
                editor.change(**{name: stills if name == counter else 0 for name in ("filmstrip", "exposure")})
                editor.change(fps=25 if editor.suffix == ".gif" else shot.fps)
                editor.change(transparent=shot.transparent and not editor.is_moving)
                editor.change(look="paper" if editor.suffix in (".svg", ".pdf") else shot.look)
                if editor.is_moving and isinstance(shot.size, PrintSize):
                    editor.change(size=DEFAULT_SIZE_PX, letters="")
                elif editor.suffix in (".svg", ".pdf") and shot.size in (None, DEFAULT_SIZE_PX):
                    editor.change(size=TWO_COLUMNS if counter == "filmstrip" else ONE_COLUMN)
        self._choose(
            "look", LOOKS, "studio is lit and framed for a film, paper is for print, and debug is the window's own"
        )
        if editor.is_own:  # Until then it is the window's.
            self._choose("theme", list(THEMES))
        self._size_ui()
        if editor.counter:
            with widgets.field("Stills"):
                stills = widgets.slider("Stills", editor.stills, 2, 24, "%d")
                self._edit(editor.counter, (stills != editor.stills, stills))
        if not editor.is_moving:
            self._edit("transparent", imgui.checkbox("Transparent backdrop", editor.shot.transparent))
            return
        with widgets.field("Rate"):
            self._edit("fps", widgets.sliding(imgui.slider_int, "##Rate", round(shot.fps or 30), 5, 60, "%d frames/s"))
        self._choose("quality", QUALITIES, "best adds motion blur and softer shadows, and takes much longer")

    def _size_ui(self) -> None:
        """The size in pixels. A picture may have one on paper instead, and then letters for its panels."""
        editor, size = self.editor, self.editor.shot.size
        if not editor.is_moving:
            names, chosen = [_IN_PIXELS, *_PRINT_SIZES], _IN_PIXELS
            if isinstance(size, PrintSize):
                chosen = next((name for name, each in _PRINT_SIZES.items() if each == size), _OTHER_WIDTH)
            with widgets.field("Print", "The figure's true width on paper, with type of 7 to 9 points"):
                picked = names[widgets.combo("Print size", names, names.index(chosen))]
            if picked != chosen and picked == _IN_PIXELS:
                editor.change(size=DEFAULT_SIZE_PX, letters="")
            elif picked != chosen:
                editor.change(size=_PRINT_SIZES[picked])
        if not isinstance(size, PrintSize):
            with widgets.field("Size"):
                is_changed, size_px = imgui.input_int2("##Size", list(size or DEFAULT_SIZE_PX))
                self._edit("size", (is_changed, tuple(size_px)))
            return
        with widgets.field("Width"):
            is_changed, width_in = widgets.sliding(
                imgui.slider_float, "##Width", size.width_in, *SIDE_LIMITS_IN, "%.2f inches"
            )
            self._edit("size", (is_changed, PrintSize(round(width_in, 2))))
        with widgets.field("Letters", "For the panels of a figure that has several"):
            letters = list(_LETTERS.values())
            index = letters.index(editor.shot.letters) if editor.shot.letters in letters else 0
            chosen_index = widgets.combo("Letters", list(_LETTERS), index)
            self._edit("letters", (chosen_index != index, letters[chosen_index]))
        self._edit("legend", imgui.checkbox("Legend below", any(tile.legend for tile in editor.shot.tiles)))

    @kept_while(
        lambda self: (
            self.editor.timeline,
            self.editor.state,
            self.editor.saved,
            self._folder,
            self.editor.export_stem,
            self.viewer.recording.is_dirty,
        )
    )
    def _command_at(self, time_s: float) -> str:
        return self.command()

    def _command_ui(self) -> None:
        widgets.section("Shot file")
        with widgets.font(13.0):
            self.ctx.buttons({"film.save": "Save…", "film.open": "Open…", "film.new": "New film"})
            if not (command := self._command_at(0.0 if self.editor.is_moving else self.editor.time_s)):
                widgets.faint("The film is autosaved. Save it as a shot file to get the command that makes it.")
                return
            widgets.section("Command")
            widgets.paragraph(command.encode(errors="replace").decode())
            if widgets.button(f"{widgets.icon('copy')}  Copy###Copy the command"):
                imgui.set_clipboard_text(command)
