"""The peer of window_speed.py: an empty docked pyglet and ImGui window of 1440 x 900, with no Playhead in it."""

import sys
import time


def open_empty_window():  # noqa: ANN201
    """Returns the window, and a function that draws one frame."""
    import pyglet

    pyglet.options.shadow_window = pyglet.options.debug_gl = False
    from imgui_bundle import imgui
    from pyglet import gl

    config = gl.Config(major_version=3, minor_version=3, forward_compatible=True, double_buffer=True)
    window = pyglet.window.Window(1440, 900, "Empty", config=config, vsync=False)
    imgui.create_context()
    io = imgui.get_io()
    io.set_ini_filename("")
    io.config_flags |= imgui.ConfigFlags_.docking_enable
    io.display_size = imgui.ImVec2(1440, 900)
    imgui.backends.opengl3_init("#version 330")
    names = ("Left", "Right", "Bottom", "Centre")

    def draw() -> None:
        window.dispatch_events()
        imgui.backends.opengl3_new_frame()
        imgui.new_frame()
        node = imgui.dock_space_over_viewport()
        if imgui.get_frame_count() == 1:
            for name, side in zip(names, (imgui.Dir.left, imgui.Dir.right, imgui.Dir.down), strict=False):
                _, part, node = imgui.internal.dock_builder_split_node_py(node, side, 0.25)
                imgui.internal.dock_builder_dock_window(name, part)
            imgui.internal.dock_builder_dock_window(names[-1], node)
        for name in names:
            imgui.begin(name)
            imgui.end()
        imgui.render()
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        imgui.backends.opengl3_render_draw_data(imgui.get_draw_data())
        window.flip()

    return window, draw


if __name__ == "__main__":
    _, draw_frame = open_empty_window()
    draw_frame()
    print(time.time(), flush=True)
    for line in sys.stdin:  # Each line asks for the mean time and CPU time of that many frames.
        started, started_cpu = time.perf_counter(), time.process_time()
        for _ in range(int(line)):
            draw_frame()
        print((time.perf_counter() - started) / int(line), (time.process_time() - started_cpu) / int(line), flush=True)
