"""The export panel: a video or a figure of what the window shows."""

import copy
import dataclasses
import functools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from imgui_bundle import imgui

from ....renderers.desktop import key_names
from ....sim.core.abilities import Inspectable
from ....sim.core.errors import InputError
from ....sim.core.system.files import file_stem, write_text
from ....sim.film import shot_file
from ....sim.film.shot import QUALITIES, shot_from
from ....sim.jobs import Job
from ...ui import widgets
from ...ui.command import Command
from ...ui.dialogs import TextPrompt
from ...ui.file_dialog import ask_save
from ...ui.theme import px, theme
from ..panel import Panel
from .capture import RECORDING_KEYS, Capture
from .plan import EXPOSURE, FILMSTRIP, PICTURE, PRESETS, SUFFIXES, Plan, Request, command_line, command_words
from .preview import LargePreview, Preview

if TYPE_CHECKING:
    from ...shell.application import App

_LABEL_PX = 62
_EXTRAS = {
    "inset": ("Agent's view", "An inset of what the agent sees"),
    "strip": ("Score strip", "Return and cost, with a live plot"),
    "status": ("Status line", "The scene's line on the state of things"),
    "legend": ("Legend", "The names of the colours"),
}


class ExportPanel(Panel):
    title = "Export"
    place = "left"

    def __init__(self, app: "App") -> None:
        super().__init__(app)
        self.plan = Plan()
        self.preview = Preview(app)
        self.capture = Capture(app)
        self.job: Job | None = None
        self._scene: object = None
        self._output: Path | None = None
        self._shot_file: tuple[Path, object] | None = None
        self._followed_name = self._page_due = ""

    def ui(self) -> None:
        self._notice_scene()
        workspace, playback, width = self.workspace, self.workspace.playback, imgui.get_content_region_avail().x
        recording = workspace.recording
        key = (copy.deepcopy(self.plan), workspace.settled_revision, workspace.view, workspace.comparison)
        key += (playback.in_frame, playback.out_frame, self.plan.kind == PICTURE and playback.frame)
        key += (recording.path, recording.is_dirty, len(recording), self.app.settings.is_dark)
        self.preview.update(key, self._request, self.plan.suffix)
        height = min(width * 9 / 16, 0.4 * imgui.get_content_region_avail().y)
        if self.preview.ui("Preview", width, height) and not self.preview.problem:
            self.app.dialogs.open(LargePreview(self.preview))
        widgets.tooltip(self.preview.problem or "The exported picture at the playhead. Click to enlarge it.")
        with widgets.font(13.0):
            imgui.text_disabled(widgets.shortened("" if self.preview.problem else self.preview.summary, width))
        self._start_ui(width)
        self._pages_ui()

    def close(self) -> None:
        self.preview.close()
        self.capture.close()

    def add_keyframe(self) -> None:
        self._notice_scene()
        self.plan.keyframes[self.workspace.playback.frame] = self.workspace.view.orbit
        self.app.layout.reveal(self.title)
        self._page_due = "Camera"

    def _pages_ui(self) -> None:
        pages = {
            "File": self._file_ui,
            "Show": self._contents_ui,
            "Camera": self._camera_ui,
            "Command": self._command_ui,
        }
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
        """Camera moves belong to one scene, and run numbers to one recording."""
        if self._scene != (shown := (self.workspace.run.spec, id(self.workspace.recording))):
            self._scene, self._output = shown, None
            self.plan = dataclasses.replace(self.plan, keyframes={}, follow="", spin=0.0, runs="")

    def _request(self) -> Request:
        return self.plan.request(self.workspace, self.app.documents.recordings, is_dark=self.app.settings.is_dark)

    def _output_path(self) -> Path:
        return (self._output or Path(file_stem(self.workspace.info.title, "film"))).with_suffix(self.plan.suffix)

    def _start_ui(self, width: float) -> None:
        job = self.job
        if job is None or job.is_done:
            label = f"{widgets.icon('film')}  Export…###Start export"
            if widgets.button(label, is_primary=True, is_enabled=not self.preview.problem, width=width):
                self.app.later(self._ask_output)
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
        start = functools.partial(self._start, self._request())
        if self.plan.suffix:
            ask_save(self.app, "Export", self._output_path(), start)
        else:
            folder = str(self._output_path().absolute())
            self.app.dialogs.open(
                TextPrompt("A new folder for the frames", folder, lambda text: start(Path(text).expanduser()))
            )

    def _start(self, request: Request, path: Path) -> None:
        from ....renderers.video.export import check_format_fits, export
        from ....renderers.video.writers import check_output, format_of

        shot = shot_from(request.document)
        check_format_fits(shot, format_of(path))
        check_output(path)
        self._output = path

        def report(exported: Any) -> None:
            self.app.messages.show(f"Exported {exported.path} ({exported.summary})", "good")

        job = Job(f"Exporting {path.name}", export, shot, path.absolute(), request.runs)
        self.job = self.app.jobs.start(job, on_result=report)

    def _file_ui(self) -> None:
        plan = self.plan
        chosen = next((name for name, keys in PRESETS.items() if dataclasses.replace(plan, **keys) == plan), "")
        with widgets.font(13.0):
            if (picked := widgets.choices("preset", list(PRESETS), chosen)) != chosen:
                plan = self.plan = dataclasses.replace(plan, **PRESETS[picked])
        with _field("Format"):
            kinds = list(SUFFIXES)
            if (kind := kinds[widgets.combo("Format", kinds, kinds.index(plan.kind))]) != plan.kind:
                plan.kind, plan.fps = kind, 25 if kind == "GIF" else plan.fps
        with _field("Size"):
            width, height = imgui.input_int2("##Size", list(plan.size))[1]
            plan.size = width, height
        if plan.kind in (FILMSTRIP, EXPOSURE):
            with _field("Stills"):
                plan.stills = imgui.slider_int("##Stills", plan.stills, 2, 24)[1]
        if plan.is_moving:
            with _field("Rate"):
                plan.fps = imgui.slider_int("##Rate", plan.fps, 5, 60, "%d frames/s")[1]
            with _field("Speed"):
                plan.speed = imgui.slider_float(
                    "##Film speed", plan.speed, 0.05, 20, "%.2f x", imgui.SliderFlags_.logarithmic
                )[1]
            with _field("Hold", "Stay on the last frame"):
                plan.hold = imgui.slider_float("##Hold", plan.hold, 0, 5, "%.1f s")[1]
            with _field("Quality"):
                plan.quality = QUALITIES[widgets.combo("Quality", QUALITIES, QUALITIES.index(plan.quality))]
        if plan.kind != PICTURE:
            with _field("Frames", "Set the in and out points on the timeline"):
                for title in ("Set the in point", "Set the out point"):
                    imgui.push_id("range")
                    self.app.command(title).button_ui(self.app)
                    imgui.pop_id()
                    imgui.same_line()
                imgui.text_unformatted("{} to {}".format(*self.workspace.playback.span))

    def _contents_ui(self) -> None:
        plan = self.plan
        with _field("Runs", "Numbers in this recording. Left empty, it films the run shown, with any comparison."):
            plan.runs = imgui.input_text_with_hint("##Runs to film", "as shown, or 0-24", plan.runs)[1]
        if plan.is_moving and (plan.runs or (self.workspace.comparison and not self.workspace.comparison.is_ghost)):
            plan.is_sequence = imgui.checkbox("One after another", plan.is_sequence)[1]
        with _field("Title"):
            plan.title = imgui.input_text("##Title", plan.title)[1]
        with _field("Caption"):
            plan.caption = imgui.input_text("##Caption", plan.caption)[1]
        half = imgui.get_content_region_avail().x / 2
        for index, (key, (label, tip)) in enumerate(_EXTRAS.items()):
            if index % 2 and half > px(110):
                imgui.same_line(half + px(4))
            plan.extras[key] = imgui.checkbox(label, plan.extras[key])[1]
            widgets.tooltip(tip)

    def _camera_ui(self) -> None:
        plan, workspace = self.plan, self.workspace
        if workspace.info.cameras and plan.is_moving:
            with _field("Orbit", "Circle the scene"):
                plan.spin = imgui.slider_float("##Orbit", plan.spin, -60, 60, "%.0f°/s")[1]
        with widgets.disabled(workspace.picked_id is None and not plan.follow):
            is_changed, follows = imgui.checkbox("Follow the selected object", bool(plan.follow))
        widgets.tooltip(
            f"Following {self._followed_name}" if plan.follow else key_names("Ctrl and click selects an object")
        )
        if is_changed:
            scene, pick_id = workspace.scene, workspace.picked_id or 0
            history = scene.history(workspace.run, pick_id) if isinstance(scene, Inspectable) else None
            plan.follow, self._followed_name = str(pick_id) if follows else "", history.name if history else "it"
        self.app.command("Add a camera keyframe").button_ui(self.app, "Add a keyframe")
        for frame, orbit in sorted(plan.keyframes.items()):
            if widgets.button(f"{widgets.icon('xmark')}###Remove keyframe {frame}", "Remove this keyframe"):
                del plan.keyframes[frame]
            imgui.same_line()
            if widgets.button(
                f"Frame {frame}: {orbit.yaw_deg:.0f}°, {orbit.zoom:.1f} x###Keyframe {frame}", "Go there"
            ):
                workspace.playback.seek(frame)
                workspace.change_view(orbit=orbit)
        if len(plan.keyframes) < 2:
            with widgets.font(13.0):
                widgets.faint("Move the playhead and the camera, and add a keyframe. The film glides between them.")

    def _command_ui(self) -> None:
        if (request := self.preview.request) is None:
            return
        with widgets.font(13.0):
            widgets.paragraph(self.command().encode(errors="replace").decode())
        if widgets.button(f"{widgets.icon('copy')}  Copy###Copy the command"):
            imgui.set_clipboard_text(self.command())
        widgets.flow("Save a shot file…")
        if widgets.button("Save a shot file…", "These choices as TOML, to edit or to film on a server"):
            ask_save(self.app, "Save a shot file", self._output_path().with_suffix(shot_file.SUFFIX), self._save_shot)
        with widgets.font(13.0):
            if request.unsaved:
                widgets.paragraph(
                    "Save the recording first, so that the command finds these runs.", theme.colors.warning
                )
            elif self._saved_shot(request) is None and command_words(request.document, "") is None:
                widgets.paragraph("Flags cannot say all of this, so save the shot file first.", theme.colors.warning)

    def command(self) -> str:
        """The command line that makes the same file."""
        if (request := self.preview.request) is None:
            return ""
        output = self._output_path()
        shot = self._saved_shot(request) or output.with_suffix(shot_file.SUFFIX)
        return command_line(command_words(request.document, str(output)) or ["render", str(shot), "-o", str(output)])

    def _saved_shot(self, request: Request) -> Path | None:
        return self._shot_file[0] if self._shot_file and self._shot_file[1] == request.document else None

    def _save_shot(self, path: Path) -> None:
        request = self._request()
        if request.unsaved:
            raise InputError("A shot file names its runs by their file. Save the recording first.")
        write_text(path, shot_file.shot_file_text(request.document, path.parent))
        self._shot_file = path, request.document
        self.app.messages.show(f"Saved {path}", "good")


@contextmanager
def _field(label: str, tip: str = "") -> Iterator[None]:
    imgui.align_text_to_frame_padding()
    imgui.text_disabled(label)
    widgets.tooltip(tip)
    imgui.same_line(px(_LABEL_PX))
    imgui.set_next_item_width(-1)
    yield


def export_commands() -> list[Command]:
    def panel(app: "App") -> ExportPanel:
        return app.layout.panel(ExportPanel)

    command = functools.partial(Command, menu="File", group="film")
    of_run = functools.partial(command, is_enabled=lambda app: app.workspace.has_scene and app.editor is None)
    return [
        of_run("Export a video…", run=lambda app: app.layout.reveal(ExportPanel.title), keys="Ctrl+E", icon="film"),
        of_run("Add a camera keyframe", run=lambda app: panel(app).add_keyframe(), keys="K", icon="video"),
        command("Take a screenshot", run=lambda app: panel(app).capture.take_screenshot(), keys="F12", icon="camera"),
        command(
            "Record the window",
            run=lambda app: panel(app).capture.toggle_recording(),
            is_on=lambda app: panel(app).capture.is_recording,
            keys=RECORDING_KEYS,
            icon="circle",
        ),
    ]
