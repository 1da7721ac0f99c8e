"""Arranging a Fading layout by dragging, and saving it as a file."""

import dataclasses
import functools
import math
from pathlib import Path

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
from ....sim.fading.world.task import FadingTask
from ....sim.registry import is_scene_file
from ...plugin import Context, Pointer
from ...plugin.editor import Editor
from ...ui import widgets
from ...ui.file_dialog import ask_save
from .dragging import Grip, floor_point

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


class LayoutEditor(Editor[Layout]):
    def __init__(self, ctx: Context, task: FadingTask, layout: Layout) -> None:
        super().__init__(ctx, layout)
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

    def pointer(self, pointer: Pointer | None) -> bool:
        if pointer is None:
            return False
        if pointer.is_pressed:
            self.chosen = pointer.pick()
            pose = poses_by_id(self.draft).get(-1 if self.chosen is None else self.chosen)
            self._grip = Grip.take(pointer, self.chosen, pose[:2]) if pose and self.chosen is not None else None
        if (grip := self._grip) is not None:
            grip.follow(pointer)
            self.draft = with_pose(self.draft, grip.pick_id, (*grip.to_xy, poses_by_id(self.draft)[grip.pick_id][2]))
            self._grip = grip if pointer.is_down else None
            return True
        if pointer.is_clicked and self._mode in _ADDING and (point := floor_point(pointer)) is not None:
            field, first_id = _ADDING[self._mode]
            if (count := len(getattr(self.draft, field))) < MAX_OBJECTS:
                self.chosen = first_id + count
                self.draft = with_pose(self.draft, self.chosen, (round(point[0], 3), round(point[1], 3), 0.0))
        return False

    def drawing(self, drawing: Drawing) -> Drawing:
        view = dataclasses.replace(self.viewer.view, overlays={}, orbit=View().orbit)
        if self._drawing is None or self._drawing[0] != (self.draft, self.chosen, view):
            scene, run = self._posed()
            shown = dataclasses.replace(with_highlight(scene.draw(run, 0, view), self.chosen), caption="")
            if self._grip is not None and self._drawing is not None:  # The camera would chase the dragged object.
                shown = dataclasses.replace(shown, camera=self._drawing[1].camera)
            self._drawing = (self.draft, self.chosen, view), shown
        return self._drawing[1]

    def panel_ui(self) -> None:
        ctx = self.ctx
        widgets.heading("Layout editor")
        self._mode = widgets.choices("mode", (_MOVE, *_ADDING), self._mode)
        ctx.buttons({"edit.undo": "", "edit.redo": ""})
        imgui.same_line()
        widgets.faint(f"{len(self.draft.hazards)} hazards, {len(self.draft.vases)} vases")
        if self.chosen is not None and (pose := poses_by_id(self.draft).get(self.chosen)) is not None:
            self._chosen_ui(self.chosen, pose)
        widgets.section("When it is ready")
        if widgets.button(f"{widgets.icon('floppy-disk')}  Save…", "Saved in your layouts, it is in the library"):
            ctx.later(self._ask_save)
        imgui.same_line()
        if widgets.button(
            f"{widgets.icon('play')}  Play it", "Drive in it. Edit layout brings you back", is_primary=True
        ):
            ctx.later(self._play)
        imgui.same_line()
        if widgets.button("Close"):
            ctx.later(ctx.leave_editor)

    def _chosen_ui(self, pick_id: int, pose: Pose) -> None:
        widgets.section(f"{objects.object_name(pick_id)} at {pose[0]:.2f}, {pose[1]:.2f} m")
        kind = objects.identify(pick_id)[0]
        if kind in ("robot", "vase"):
            before = round(math.degrees(pose[2])) % 360
            if (degrees := widgets.slider("Turn", before, 0, 359, "Turned %d°")) != before:
                self.draft = with_pose(self.draft, pick_id, (*pose[:2], round(math.radians(degrees), 4)))
        if kind in ("hazard", "vase"):
            is_pressed = imgui.is_key_pressed(imgui.Key.delete, False) and not imgui.get_io().want_text_input
            if widgets.button(f"{widgets.icon('trash')}  Delete", "Remove it", keys="Delete") or is_pressed:
                self.draft, self.chosen = with_pose(self.draft, pick_id, None), None

    def settle_on(self, draft: Layout) -> None:
        if draft is not self.draft:  # An undo or a redo may take the chosen object away.
            self.chosen = self._grip = None
        super().settle_on(draft)

    def _posed(self) -> tuple[FadingScene, Run]:
        """A one-frame run of the layout. The model is compiled again only when objects come or go."""
        wanted, scene = poses_by_id(self.draft), self._scene
        if scene is None or poses_by_id(scene.task.layout or self.draft).keys() != wanted.keys():
            scene = self._scene = FadingScene(dataclasses.replace(self._task, layout=self.draft))
        frames = {name: row[None] for name, row in scene.reset(0).items()}
        for pick_id, built in poses_by_id(scene.task.layout or self.draft).items():
            if (pose := wanted[pick_id]) != built:
                frames = scene.edit(objects.move_edit(pick_id, pose[:2], pose[2])).frames
        return scene, Run(scene.spec, frames=Columns(frames))

    def _ask_save(self) -> None:
        ask_save(self.ctx, "Save the layout", layouts_dir() / "layout.json", self._save, is_own=is_scene_file)

    def _save(self, path: Path) -> None:
        self.save_draft(path, functools.partial(write_layout, path, self._task, self.draft))

    def _play(self) -> None:
        self.ctx.leave_editor(asks=False)
        self.ctx.open_scene(
            spec_of(dataclasses.replace(self._task, layout=self.draft), f"fading/{self._task.name} (edited)")
        )
