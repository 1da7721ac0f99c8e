"""The mouse's gestures for a camera."""

from dataclasses import replace

from imgui_bundle import imgui

from ...sim.core.drawing import Drawing2D, Orbit
from ...sim.core.drawing.projection import Projection
from .widgets import Point

_ORBIT_DEG_PER_PX = 0.35
_ZOOM_LIMITS = (0.3, 12.0)


def moved_by_mouse(orbit: Orbit, projection: Projection, pixel: Point, *, is_turning: bool, is_active: bool) -> Orbit:
    """The same object if nothing has moved it. `pixel` is the mouse's place in the picture."""
    io, drawing = imgui.get_io(), projection.drawing
    is_flat = isinstance(drawing, Drawing2D)
    if not is_flat and not drawing.camera.can_orbit:
        return orbit
    dx, dy = io.mouse_delta.x, io.mouse_delta.y
    is_panning = is_active and (imgui.is_mouse_down(2) or (is_turning and (is_flat or io.key_shift)))
    if is_panning and (dx or dy):
        before, after = projection.to_world((pixel[0] - dx, pixel[1] - dy)), projection.to_world(pixel)
        if before is not None and after is not None:
            (x, y, z), (by_x, by_y) = orbit.pan_world, (before - after)[:2].tolist()
            orbit = replace(orbit, pan_world=(x + by_x, y + by_y, z))
    elif is_turning and (dx or dy):
        yaw, pitch = orbit.yaw_deg - dx * _ORBIT_DEG_PER_PX, orbit.pitch_deg + dy * _ORBIT_DEG_PER_PX
        orbit = replace(orbit, yaw_deg=yaw, pitch_deg=min(max(pitch, -85.0), 85.0))
    if io.mouse_wheel and not is_active:
        orbit = replace(orbit, zoom=min(max(orbit.zoom * 1.15**io.mouse_wheel, _ZOOM_LIMITS[0]), _ZOOM_LIMITS[1]))
    return orbit
