"""What PHYRE's controls say, read from ImGui's own log of the text that it draws. It needs no display."""

from imgui_bundle import imgui
from playhead.app.scenes.phyre import controls
from playhead.app.scenes.phyre.draft import Draft
from playhead.sim import phyre


def text_drawn(ui, log_path):
    context = imgui.create_context()
    try:
        io = imgui.get_io()
        io.display_size = (800, 600)
        io.backend_flags |= imgui.BackendFlags_.renderer_has_textures
        io.set_ini_filename(str(log_path.with_suffix(".ini")))
        imgui.new_frame()
        imgui.log_to_file(filename=str(log_path))
        ui()
        imgui.log_finish()
        imgui.end_frame()
    finally:
        imgui.destroy_context(context)
    return log_path.read_text(encoding="utf-8")


def test_the_largest_balls_size_is_shown_in_pixels_with_its_limits(official_tasks, tmp_path):
    draft = Draft(task := phyre.load_task("00005:174"))
    draft.set_balls(phyre.place(task, (0.45, 0.78, 1)).balls)
    assert "Radius 32 px (2 to 32)" in text_drawn(lambda: controls.ball_ui(draft, print, print), tmp_path / "log.txt")
