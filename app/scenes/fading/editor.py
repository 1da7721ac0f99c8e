"""Arranging a Fading layout by dragging, and saving it as a file."""

import dataclasses
import math
from pathlib import Path
from typing import TYPE_CHECKING

from imgui_bundle import imgui

from ....sim.core.columns import Columns
from ....sim.core.drawing import Drawing, Drawing3D
from ....sim.core.drawing.compose import with_highlight
from ....sim.core.run import Run
from ....sim.core.view import View
from ....sim.fading.layout_file import layouts_dir, write_layout
from ....sim.fading.scene import FadingScene
from ....sim.fading.setups import spec_of
from ....sim.fading.world import objects
from ....sim.fading.world.layout import MAX_OBJECTS, Layout, Pose
from ....sim.fading.world.task import Task
from ...state.history import Change, History
from ...ui import widgets
from ...ui.file_dialog import ask_save
from ..tool import Pointer, Tool
from .dragging import Grip, floor_point

if TYPE_CHECKING:
    from ...shell.application import App

_MOVE = "Move"
_ADDING = {"Add hazard": ("hazards", objects.FIRST_HAZARD), "Add vase": ("vases", objects.FIRST_VASE)}


def poses_by_id(layout: Layout) -> dict[int, Pose]:
    listed = dict(enumerate(layout.hazards, objects.FIRST_HAZARD)) | dict(enumerate(layout.vases, objects.FIRST_VASE))
    return {objects.ROBOT: layout.robot, objects.GOAL: layout.goal, **listed}


def with_pose(layout: Layout, pick_id: int, pose: Pose | None) -> Layout:
    """Moves, adds or, with None, removes an object."""
    kind, index = objects.identify(pick_id)
    if kind in ("robot", "goal"):
        return dataclasses.replace(layout, **{kind: pose}) if pose else layout
    poses = getattr(layout, f"{kind}s")
    return dataclasses.replace(layout, **{f"{kind}s": (*poses[:index], *([pose] if pose else []), *poses[index + 1 :])})


class LayoutEditor(Tool):
    def __init__(self, app: "App", task: Task, layout: Layout) -> None:
        super().__init__(app)
        self.history = self._history = History()
        self.layout = self._noted = self._saved = layout
        self.chosen: int | None = None
        self._task = dataclasses.replace(task, layout=None, layout_seed=None, hazards=None, vases=None)
        self._mode = _MOVE
        self._grip: Grip | None = None
        self._scene: FadingScene | None = None
        self._drawing: tuple[object, Drawing3D] | None = None

    def title(self) -> str:
        return f"Editing a layout for {self._task.title}"

    def hint(self) -> str:
        return "Drag an object to move it." if self._mode == _MOVE else "Click the floor to put one there."

    def has_unsaved_work(self) -> bool:
        return self.layout != self._saved

    def pointer(self, pointer: Pointer | None) -> bool:
        if pointer is None:
            return False
        if pointer.is_pressed:
            self.chosen = pointer.pick()
            pose = poses_by_id(self.layout).get(-1 if self.chosen is None else self.chosen)
            self._grip = Grip.take(pointer, self.chosen, pose[:2]) if pose and self.chosen is not None else None
        if (grip := self._grip) is not None:
            grip.follow(pointer)
            self.layout = with_pose(self.layout, grip.pick_id, (*grip.to_xy, poses_by_id(self.layout)[grip.pick_id][2]))
            self._grip = grip if pointer.is_down else None
            return True
        if pointer.is_clicked and self._mode in _ADDING and (point := floor_point(pointer)) is not None:
            field, first_id = _ADDING[self._mode]
            if (count := len(getattr(self.layout, field))) < MAX_OBJECTS:
                self.chosen = first_id + count
                self.layout = with_pose(self.layout, self.chosen, (round(point[0], 3), round(point[1], 3), 0.0))
        return False

    def update(self, elapsed_s: float) -> None:
        if self.layout != self._noted and not imgui.is_any_mouse_down():
            before, after, self._noted = self._noted, self.layout, self.layout
            self._history.note(Change("the change", lambda: self._restore(before), lambda: self._restore(after)))

    def drawing(self, drawing: Drawing) -> Drawing:
        view = dataclasses.replace(self.workspace.view, overlays={}, orbit=View().orbit)
        if self._drawing is None or self._drawing[0] != (self.layout, self.chosen, view):
            scene, run = self._posed()
            shown = dataclasses.replace(with_highlight(scene.draw(run, 0, view), self.chosen), caption="")
            if self._grip is not None and self._drawing is not None:  # The camera would chase the dragged object.
                shown = dataclasses.replace(shown, camera=self._drawing[1].camera)
            self._drawing = (self.layout, self.chosen, view), shown
        return self._drawing[1]

    def panel_ui(self) -> None:
        app = self.app
        widgets.heading("Layout editor")
        self._mode = widgets.choices("mode", (_MOVE, *_ADDING), self._mode)
        for title in ("Undo", "Redo"):
            app.command(title).button_ui(app)
            imgui.same_line()
        widgets.faint(f"{len(self.layout.hazards)} hazards, {len(self.layout.vases)} vases")
        if self.chosen is not None and (pose := poses_by_id(self.layout).get(self.chosen)) is not None:
            self._chosen_ui(self.chosen, pose)
        widgets.section("When it is ready")
        if widgets.button(f"{widgets.icon('floppy-disk')}  Save…", "Saved in your layouts, it is in the library"):
            app.later(ask_save, app, "Save the layout", layouts_dir() / "layout.json", self._save)
        imgui.same_line()
        if widgets.button(
            f"{widgets.icon('play')}  Play it", "Drive in it. Edit layout brings you back", is_primary=True
        ):
            app.later(self._play)
        imgui.same_line()
        if widgets.button("Close"):
            app.later(app.leave_editor)

    def _chosen_ui(self, pick_id: int, pose: Pose) -> None:
        widgets.section(f"{objects.object_name(pick_id)} at {pose[0]:.2f}, {pose[1]:.2f} m")
        kind = objects.identify(pick_id)[0]
        if kind in ("robot", "vase"):
            imgui.set_next_item_width(-1)
            degrees = round(math.degrees(pose[2])) % 360
            is_changed, degrees = imgui.slider_int(
                "##Turn", degrees, 0, 359, "Turned %d°", imgui.SliderFlags_.always_clamp
            )
            if is_changed:
                self.layout = with_pose(self.layout, pick_id, (*pose[:2], round(math.radians(degrees), 4)))
        if kind in ("hazard", "vase"):
            is_pressed = imgui.is_key_pressed(imgui.Key.delete, False) and not imgui.get_io().want_text_input
            if widgets.button(f"{widgets.icon('trash')}  Delete", "Remove it", keys="Delete") or is_pressed:
                self.layout, self.chosen = with_pose(self.layout, pick_id, None), None

    def _restore(self, layout: Layout) -> None:
        self.layout = self._noted = layout
        self.chosen = self._grip = None

    def _posed(self) -> tuple[FadingScene, Run]:
        """A one-frame run of the layout. The model is compiled again only when objects come or go."""
        wanted, scene = poses_by_id(self.layout), self._scene
        if scene is None or poses_by_id(scene.task.layout or self.layout).keys() != wanted.keys():
            scene = self._scene = FadingScene(dataclasses.replace(self._task, layout=self.layout))
        frames = {name: row[None] for name, row in scene.reset(0).items()}
        for pick_id, built in poses_by_id(scene.task.layout or self.layout).items():
            if (pose := wanted[pick_id]) != built:
                frames = scene.edit(objects.move_edit(pick_id, pose[:2], pose[2])).frames
        return scene, Run(scene.spec, frames=Columns(frames))

    def _save(self, path: Path) -> None:
        write_layout(path, self._task, self.layout)
        self._saved = self.layout
        self.app.note_scene_file(path)

    def _play(self) -> None:
        self.app.close_editor()
        self.app.open_spec(
            spec_of(dataclasses.replace(self._task, layout=self.layout), f"fading/{self._task.name} (edited)")
        )
