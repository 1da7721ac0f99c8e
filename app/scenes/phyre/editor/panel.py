"""The editor's panel."""

import dataclasses
import math
from typing import TYPE_CHECKING

from imgui_bundle import imgui

from .....sim.phyre.world.bodies import Body
from .....sim.phyre.world.task import TIERS
from ....ui import widgets
from ....ui.keys import ARROWS
from ....ui.theme import px, theme
from . import changes

if TYPE_CHECKING:
    from .tool import PuzzleEditor

_TIER_NAMES = ("One ball", "Two balls")


def editor_ui(editor: "PuzzleEditor") -> None:
    ctx = editor.ctx
    _actions_ui(editor)
    if editor.report is not None:
        for is_good, text in editor.report.lines:
            imgui.text_colored(
                theme.colors.good if is_good else theme.colors.bad, widgets.icon("check" if is_good else "xmark")
            )
            imgui.same_line()
            widgets.paragraph(text)
    if editor.check_job is not None and not editor.check_job.is_done:
        widgets.faint("Checking…")
    imgui.set_next_item_width(-px(112))
    is_changed, title = imgui.input_text_with_hint("##Title", "Title", editor.draft.title)
    if is_changed:
        editor.draft = dataclasses.replace(editor.draft, title=title)
    imgui.same_line()
    tier = TIERS[widgets.combo("Balls", _TIER_NAMES, TIERS.index(editor.draft.tier))]
    if tier != editor.draft.tier:
        editor.draft = dataclasses.replace(editor.draft, tier=tier, solution=None)
    mode = widgets.choices("mode", ("Select", *changes.KINDS, "Polygon"), editor.mode)
    if mode != editor.mode:
        editor.mode, editor.corners = mode, []
    for command_id in ("edit.undo", "edit.redo"):
        widgets.flow("Undo")
        ctx.button(command_id)
    widgets.flow("Snap to it")
    _, editor.snaps = imgui.checkbox("Snap", editor.snaps)
    widgets.tooltip(f"To {changes.SNAP_PX:g} pixels and {changes.SNAP_DEG:g} degrees")
    if len(editor.corners) >= 3 and widgets.button("Finish the polygon", is_primary=True):
        ctx.later(editor.finish_polygon)
    if editor.chosen is not None and editor.mode == "Select":
        _body_ui(editor, editor.chosen, editor.draft.bodies[editor.chosen])


def handle_keys(editor: "PuzzleEditor") -> None:
    if editor.ctx.is_typing:
        return
    if imgui.is_key_pressed(imgui.Key.escape, False):
        editor.mode, editor.corners, editor.chosen = "Select", [], None
    if editor.chosen is None:
        return
    for name, (dx, dy) in ARROWS.items():
        if imgui.is_key_pressed(getattr(imgui.Key, f"{name}_arrow")):
            body = editor.draft.bodies[editor.chosen]
            editor.change(changes.moved(body, body.x + dx, body.y + dy))


def _actions_ui(editor: "PuzzleEditor") -> None:
    ctx = editor.ctx
    ctx.button("phyre.test", "Test", is_primary=True)
    widgets.flow("      Check")
    ctx.buttons({"phyre.check": "Check", "phyre.save": "Save…"})
    widgets.flow("xx")
    if widgets.button(f"{widgets.icon('xmark')}###Close the editor", "Close the editor"):
        ctx.later(ctx.leave_editor)


def _body_ui(editor: "PuzzleEditor", index: int, body: Body) -> None:
    ctx, clamped = editor.ctx, imgui.SliderFlags_.always_clamp
    widgets.section(f"{editor.draft.names[index]} at {body.x:.4g}, {body.y:.4g}")
    imgui.set_next_item_width(imgui.get_content_region_avail().x / 2 - px(3))
    text = f"{'Radius' if body.kind == 'ball' else 'Size'} %.0f px"
    is_changed, size_px = imgui.slider_float("##Size", body.size, *changes.size_range_px(body), text, clamped)
    if is_changed:
        editor.change(changes.resized(body, size_px))
    imgui.same_line()
    imgui.set_next_item_width(-1)
    degrees = round(math.degrees(changes.turned(body, math.degrees(body.angle)).angle))
    is_changed, degrees = imgui.slider_int("##Turn", degrees, -180, 179, "Turned %d°", clamped)
    if is_changed:
        editor.change(changes.turned(body, degrees))
    is_changed, is_dynamic = imgui.checkbox("Moves", body.dynamic)
    widgets.tooltip("Dynamic bodies fall and can be pushed. Static ones stay put.")
    if is_changed:
        ctx.guard(editor.change, dataclasses.replace(body, dynamic=is_dynamic))
    roles = (
        ("Green", "Make it the green body of the goal"),
        ("Target", "Make it the body that the green one must touch"),
    )
    for role, (label, tip) in enumerate(roles):
        imgui.same_line()
        if widgets.button(label, tip, is_primary=editor.draft.goal[role] == index):
            editor.draft = changes.with_goal(editor.draft, role, index)
    for command_id in ("phyre.duplicate", "phyre.delete"):
        widgets.flow("xx")
        ctx.button(command_id)
