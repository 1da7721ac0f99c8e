"""The export panel: a video or a figure of what the window shows."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from imgui_bundle import imgui

from ....renderers.desktop import key_names, shell_line
from ....sim.core.abilities import Inspectable
from ....sim.core.drawing import LOOKS
from ....sim.core.errors import InputError
from ....sim.core.run import Run
from ....sim.core.system.files import file_stem, write_text
from ....sim.film import shot_file
from ....sim.film.shot import ALL_WORDS, DEFAULT_SIZE_PX, QUALITIES, Origin, Shot
from ....sim.jobs import Job
from ...plugin import Command, Context, Panel
from ...plugin.parts import has_run
from ...state.shot_editor import NEW_SHOT, Filming, rounded
from ...ui import widgets
from ...ui.dialogs import TextPrompt
from ...ui.file_dialog import ask_open, ask_save
from ...ui.theme import px, theme
from .capture import RECORDING_KEYS, Capture
from .command_line import command_words
from .preview import LargePreview, Preview

_LABEL_PX = 62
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
_EXTRAS = {
    "inset": ("Agent's view", "An inset of what the agent sees"),
    "strip": ("Score strip", "Return and cost, with a live plot"),
    "status": ("Status line", "The scene's line on the state of things"),
    "legend": ("Legend", "The names of the colours"),
}


class ExportPanel(Panel):
    id = "export"
    title = "Export"

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self.editor = self.bench.shot
        self.preview = Preview(ctx)
        self.capture = Capture(ctx)
        self.job: Job | None = None
        self._scene: object = None
        self._output: Path | None = None
        self._shot_file: tuple[Path, Shot] | None = None
        self._cast_for: object = None
        self._casting: Job | None = None
        self._file_runs: dict[Origin, Run] | None = None
        self._followed_name = self._page_due = ""

    @classmethod
    def commands(cls) -> list[Command]:
        command = functools.partial(Command, menu="File", group="film")
        of_run = functools.partial(command, when=lambda panel: has_run(panel.ctx))
        of_window = functools.partial(command, when=lambda panel: has_run(panel.ctx) and not panel.editor.is_from_file)
        toggle = functools.partial(command, is_on=lambda panel: panel.capture.is_recording, keys=RECORDING_KEYS)
        return [
            of_run("film.export", "Export a video…", lambda panel: panel.ctx.reveal(cls.id), "Ctrl+E", "film"),
            of_run("film.open", "Open a shot file…", cls._ask_shot),
            of_window("film.keyframe", "Add a camera keyframe", cls.add_keyframe, "K", "video"),
            command("film.still", "Take a screenshot", lambda panel: panel.capture.take_screenshot(), "F12", "camera"),
            toggle("film.record", "Record the window", lambda panel: panel.capture.toggle_recording(), icon="circle"),
        ]

    def _ask_shot(self) -> None:
        ask_open(self.ctx, "Open a shot file", self.open_shot, suffixes=[shot_file.SUFFIX])

    def ui(self) -> None:
        self._notice_scene()
        self._update_preview()
        width = imgui.get_content_region_avail().x
        height = min(width * 9 / 16, 0.4 * imgui.get_content_region_avail().y)
        if self.preview.ui("Preview", width, height) and not self.preview.problem:
            self.ctx.ask(LargePreview(self.preview))
        widgets.tooltip(self.preview.problem or "The exported picture at the playhead. Click to enlarge it.")
        with widgets.font(13.0):
            imgui.text_disabled(widgets.shortened("" if self.preview.problem else self.preview.summary, width))
        if self.editor.is_from_file:
            self._time_ui()
        self._start_ui(width)
        self._pages_ui()
        if not imgui.is_any_item_active():
            self.editor.commit()

    def close(self) -> None:
        self.preview.close()
        self.capture.close()

    def add_keyframe(self) -> None:
        self._notice_scene()
        keyframe = {self.viewer.playback.frame: rounded(self.viewer.view.orbit)}
        self.editor.change(keyframes={**self.editor.shot.tiles[0].keyframes, **keyframe})
        self.ctx.reveal(self.id)
        self._page_due = "Camera"

    def open_shot(self, path: Path) -> None:
        self.editor.open(shot_file.read_shot(path))
        self._shot_file, self._cast_for, self.preview.time_s = (path, self.editor.shot), None, 0.0
        self.ctx.reveal(self.id)

    def _update_preview(self) -> None:
        editor, viewer, playback = self.editor, self.viewer, self.viewer.playback
        self.preview.time_s = self.preview.time_s or 0.0 if editor.is_from_file else None
        if editor.is_from_file:
            self._cast_file()
            key = (editor.state, self._file_runs is None, self._casting and self._casting.error)
        else:
            key = (editor.state, viewer.settled_revision, viewer.view, viewer.comparison)
            key += (playback.in_frame, playback.out_frame, not (editor.is_moving or editor.stills) and playback.frame)
            key += (viewer.recording.path, viewer.recording.is_dirty, len(viewer.recording))
        self.preview.update((key, self.bench.settings.is_dark), self._filming, editor.suffix)

    def _cast_file(self) -> None:
        """A shot file's runs are loaded or played in the background. How far they go depends on the format."""
        editor = self.editor
        spans = [(tile.origin, tile.ghost, tile.start, tile.end, tile.frame) for tile in editor.shot.tiles]
        if self._cast_for != (wanted := (spans, editor.is_moving, bool(editor.stills))):
            from .export import runs_of

            if self._casting:
                self._casting.cancel()
            self._cast_for, self._file_runs = wanted, None
            job = Job("Getting the shot's runs", runs_of, editor.shot, not editor.is_moving)
            self._casting = self.bench.jobs.start(job, on_result=lambda runs: setattr(self, "_file_runs", runs))

    def _time_ui(self) -> None:
        end_s = self.preview.timeline.duration_s if self.preview.timeline else 0.0
        with _field("Time", "The moment of the shot file's film that the preview shows"):
            self.preview.time_s = widgets.sliding(
                imgui.slider_float, "##Film time", self.preview.time_s or 0.0, 0, end_s, "%.1f s"
            )[1]
        if widgets.button("Close the shot file", "Film what the window shows again", width=-1):
            self.editor.open(NEW_SHOT)

    def _pages_ui(self) -> None:
        pages = {
            "File": self._file_ui,
            "Show": self._contents_ui,
            "Camera": self._camera_ui,
            "Command": self._command_ui,
        }
        if self.editor.is_from_file:  # Its cameras are in the file, and the window shows another scene.
            del pages["Camera"]
        if not imgui.begin_tab_bar("pages", imgui.TabBarFlags_.draw_selected_overline):
            return
        for name, page_ui in pages.items():
            flags = imgui.TabItemFlags_.set_selected if name == self._page_due else 0
            with widgets.font(13.0):
                is_open = imgui.begin_tab_item(f"{name}###{name} page", None, flags)[0]
            if is_open:
                if imgui.begin_child("page"):
                    page_ui()
                imgui.end_child()
                imgui.end_tab_item()
        imgui.end_tab_bar()
        self._page_due = ""

    def _notice_scene(self) -> None:
        if self._scene != (shown := (self.viewer.run.spec, id(self.viewer.recording))):
            self._scene, self._output = shown, None
            self.editor.leave_scene()

    def _filming(self) -> Filming:
        filming = self.editor.filming(self.bench.documents.recordings, is_dark=self.bench.settings.is_dark)
        if not self.editor.is_from_file:
            return filming
        if self._file_runs is None:
            raise InputError(str((self._casting and self._casting.error) or "The shot's runs are not ready yet."))
        return filming._replace(runs=self._file_runs)

    def _output_path(self) -> Path:
        title = self._shot_file[0].stem if self._shot_file and self.editor.is_from_file else self.viewer.info.title
        return (self._output or Path(file_stem(title, "film"))).with_suffix(self.editor.suffix)

    def _start_ui(self, width: float) -> None:
        job = self.job
        if job is None or job.is_done:
            label = f"{widgets.icon('film')}  Export…###Start export"
            if widgets.button(label, is_primary=True, is_enabled=not self.preview.problem, width=width):
                self.ctx.later(self._ask_output)
            return
        seconds, fraction = job.seconds_left, job.fraction
        text = (
            "Starting"
            if fraction is None
            else f"{fraction:.0%}" + ("" if seconds is None else f", {seconds:.0f} s left")
        )
        imgui.push_style_color(imgui.Col_.plot_histogram, theme.colors.accent)
        imgui.progress_bar(fraction or 0.0, (width - px(76), 0), text)
        imgui.pop_style_color()
        imgui.same_line()
        if widgets.button("Cancel###Cancel export", "No file is left, and an older one is kept", width=-1):
            job.cancel()

    def _ask_output(self) -> None:
        start = functools.partial(self._start, self._filming())
        if self.editor.suffix:
            ask_save(self.ctx, "Export", self._output_path(), start)
        else:
            folder = str(self._output_path().absolute())
            self.ctx.ask(TextPrompt("A new folder for the frames", folder, lambda text: start(Path(text).expanduser())))

    def _start(self, filming: Filming, path: Path) -> None:
        from ....renderers.video.export import check_fits
        from ....renderers.video.writers import check_output, format_of
        from .export import export

        check_fits(filming.shot, format_of(path))
        check_output(path)
        self._output, path = path, path.absolute()
        self.job = self.bench.jobs.start(
            Job(f"Exporting {path.name}", export, filming.shot, path, filming.runs),
            on_result=lambda summary: self.ctx.notify(f"Exported {path} ({summary})", "good"),
        )

    def _edit(self, name: str, result: tuple[bool, Any], digits: int | None = None) -> None:
        """Takes a widget's result into a field of the shot. An untouched widget leaves each tile's own value."""
        if result[0]:
            self.editor.change(**{name: result[1] if digits is None else round(result[1], digits)})

    def _file_ui(self) -> None:
        editor, shot, clip, tile = self.editor, self.editor.shot, self.editor.shot.clips[0], self.editor.shot.tiles[0]
        counter = "filmstrip" if clip.filmstrip else "exposure" if tile.exposure else ""
        chosen = next((name for name, each in _PRESETS.items() if each == (editor.suffix, shot.size, shot.fps)), "")
        with widgets.font(13.0):
            if (picked := widgets.choices("preset", list(_PRESETS), chosen)) != chosen:
                editor.suffix, size, fps = _PRESETS[picked]
                editor.change(size=size, fps=fps, filmstrip=0, exposure=0, transparent=False)
                counter = ""
        with _field("Format"):
            formats = list(_FORMATS.values())
            index = formats.index((editor.suffix, counter))
            if (picked := widgets.combo("Format", list(_FORMATS), index)) != index:
                (editor.suffix, counter), stills = formats[picked], editor.stills or 6
                editor.change(**{name: stills if name == counter else 0 for name in ("filmstrip", "exposure")})
                editor.change(fps=25 if editor.suffix == ".gif" else shot.fps)
                editor.change(transparent=shot.transparent and not editor.is_moving)
                editor.change(look="paper" if editor.suffix in (".svg", ".pdf") else shot.look)
        with _field("Look", "studio is lit and framed for a film, paper is for print, and debug is the window's own"):
            editor.change(look=LOOKS[widgets.combo("Look", LOOKS, LOOKS.index(editor.shot.look))])
        with _field("Size"):
            is_changed, size = imgui.input_int2("##Size", list(shot.size or DEFAULT_SIZE_PX))
            self._edit("size", (is_changed, tuple(size)))
        if counter:
            with _field("Stills"):
                flags = imgui.SliderFlags_.always_clamp
                self._edit(counter, widgets.sliding(imgui.slider_int, "##Stills", editor.stills, 2, 24, "%d", flags))
        if not editor.is_moving:
            self._edit("transparent", imgui.checkbox("Transparent backdrop", editor.shot.transparent))
        else:
            with _field("Rate"):
                self._edit(
                    "fps", widgets.sliding(imgui.slider_int, "##Rate", round(shot.fps or 30), 5, 60, "%d frames/s")
                )
            with _field("Speed"):
                flags = imgui.SliderFlags_.logarithmic
                self._edit(
                    "speed",
                    widgets.sliding(imgui.slider_float, "##Film speed", tile.speed, 0.05, 20, "%.2f x", flags),
                    3,
                )
            with _field("Hold", "Stay on the last frame"):
                self._edit("hold", widgets.sliding(imgui.slider_float, "##Hold", clip.hold, 0, 5, "%.1f s"), 2)
            with _field("Quality"):
                editor.change(quality=QUALITIES[widgets.combo("Quality", QUALITIES, QUALITIES.index(shot.quality))])
        if (editor.is_moving or counter) and not editor.is_from_file:
            with _field("Frames", "Set the in and out points on the timeline"):
                for command_id in ("playback.in", "playback.out"):
                    imgui.push_id("range")
                    self.ctx.button(command_id)
                    imgui.pop_id()
                    imgui.same_line()
                imgui.text_unformatted("{} to {}".format(*self.viewer.playback.span))

    def _contents_ui(self) -> None:
        editor, clip, other = self.editor, self.editor.shot.clips[0], self.viewer.comparison
        if not editor.is_from_file:
            with _field("Runs", "Numbers in this recording. Left empty, it films the run shown, with any comparison."):
                editor.runs = imgui.input_text_with_hint("##Runs to film", "as shown, or 0-24", editor.runs)[1]
            if editor.is_moving and (editor.runs or (other and not other.is_ghost)):
                editor.is_sequence = imgui.checkbox("One after another", editor.is_sequence)[1]
        with _field("Title"):
            self._edit("title", imgui.input_text("##Title", clip.title))
        with _field("Caption"):
            self._edit("caption", imgui.input_text("##Caption", clip.caption))
        half = imgui.get_content_region_avail().x / 2
        for index, (key, (label, tip)) in enumerate(_EXTRAS.items()):
            if index % 2 and half > px(110):
                imgui.same_line(half + px(4))
            self._edit(key, imgui.checkbox(label, getattr(clip.tiles[0], key)))
            widgets.tooltip(tip)
        is_changed, has_words = imgui.checkbox("Agent's words", bool(clip.tiles[0].words))
        self._edit("words", (is_changed, ALL_WORDS if has_words else ""))
        widgets.tooltip("The text that the agent reported, as captions")

    def _camera_ui(self) -> None:
        tile, viewer = self.editor.shot.tiles[0], self.viewer
        if viewer.info.cameras and self.editor.is_moving:
            with _field("Orbit", "Circle the scene"):
                self._edit("spin", widgets.sliding(imgui.slider_float, "##Orbit", tile.spin, -60, 60, "%.0f°/s"), 1)
        with widgets.disabled(viewer.picked_id is None and not tile.follow):
            is_changed, follows = imgui.checkbox("Follow the selected object", bool(tile.follow))
        widgets.tooltip(
            f"Following {self._followed_name}" if tile.follow else key_names("Ctrl and click selects an object")
        )
        if is_changed:
            scene, pick_id = viewer.scene, viewer.picked_id or 0
            history = scene.history(viewer.run, pick_id) if isinstance(scene, Inspectable) else None
            self._followed_name = history.name if history else "it"
            self.editor.change(follow=str(pick_id) if follows else "")
        self.ctx.button("film.keyframe", "Add a keyframe")
        for frame, orbit in sorted(tile.keyframes.items()):
            if widgets.button(f"{widgets.icon('xmark')}###Remove keyframe {frame}", "Remove this keyframe"):
                self.editor.change(keyframes={at: each for at, each in tile.keyframes.items() if at != frame})
            imgui.same_line()
            if widgets.button(
                f"Frame {frame}: {orbit.yaw_deg:.0f}°, {orbit.zoom:.1f} x###Keyframe {frame}", "Go there"
            ):
                viewer.playback.seek(frame)
                viewer.change_view(orbit=orbit)
        if len(tile.keyframes) < 2:
            with widgets.font(13.0):
                widgets.faint("Move the playhead and the camera, and add a keyframe. The film glides between them.")

    def _command_ui(self) -> None:
        if (filming := self.preview.filming) is None:
            return
        with widgets.font(13.0):
            widgets.paragraph(self.command().encode(errors="replace").decode())
        if widgets.button(f"{widgets.icon('copy')}  Copy###Copy the command"):
            imgui.set_clipboard_text(self.command())
        widgets.flow("Save a shot file…")
        if widgets.button("Save a shot file…", "These choices as TOML, to edit or to film on a server"):
            ask_save(self.ctx, "Save a shot file", self._output_path().with_suffix(shot_file.SUFFIX), self._save_shot)
        widgets.flow("Open a shot file…")
        self.ctx.button("film.open", "Open a shot file…")
        with widgets.font(13.0):
            if filming.is_unsaved:
                widgets.paragraph(
                    "Save the recording first, so that the command finds these runs.", theme.colors.warning
                )
            elif self._saved_path(filming.shot) is None and self._flags(filming.shot) is None:
                widgets.paragraph("Flags cannot say all of this, so save the shot file first.", theme.colors.warning)

    def command(self) -> str:
        """The command line that makes the same file."""
        if (filming := self.preview.filming) is None:
            return ""
        output = self._output_path()
        path = self._saved_path(filming.shot) or output.with_suffix(shot_file.SUFFIX)
        return shell_line(["playhead", *(self._flags(filming.shot) or ["render", str(path), "-o", str(output)])])

    def _flags(self, shot: Shot) -> list[str] | None:
        return None if self.editor.is_from_file else command_words(shot, str(self._output_path()))

    def _saved_path(self, shot: Shot) -> Path | None:
        return self._shot_file[0] if self._shot_file and self._shot_file[1] == shot else None

    def _save_shot(self, path: Path) -> None:
        filming = self._filming()
        if filming.is_unsaved:
            raise InputError("A shot file names its runs by their file. Save the recording first.")
        write_text(path, shot_file.shot_text(filming.shot, path.parent))
        self._shot_file = path, filming.shot
        self.ctx.notify(f"Saved {path}", "good")


@contextmanager
def _field(label: str, tip: str = "") -> Iterator[None]:
    imgui.align_text_to_frame_padding()
    imgui.text_disabled(label)
    widgets.tooltip(tip)
    imgui.same_line(px(_LABEL_PX))
    imgui.set_next_item_width(-1)
    yield
