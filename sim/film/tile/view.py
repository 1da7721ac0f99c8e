"""What a tile asks of its scene, checked against what that scene has."""

import dataclasses

from ...core.abilities import ShowsObservation
from ...core.address import check_number
from ...core.drawing import Drawing2D, Drawing3D
from ...core.errors import InputError, unknown
from ...core.run import Run
from ...core.scene import Scene
from ...core.view import View
from ..shot import NO_OVERLAYS, Shot, Tile


def view_of(scene: Scene, tile: Tile, shot: Shot) -> View:
    """Makes the view that a tile asks for. Raises `InputError` for an overlay or a setting that the scene lacks."""
    info = scene.describe()
    offered = {overlay.name: overlay for overlay in info.overlays}
    overlays = {} if NO_OVERLAYS in tile.overlays else dict(info.default_view(shot.look).overlays)
    for name, opacity in tile.overlays.items():
        if name in offered:
            overlays[name] = offered[name].opacity if opacity is None else opacity
        elif name != NO_OVERLAYS:
            raise InputError(f"{info.spec.address} has no overlay {name!r}. Choose from: {', '.join(offered)}.")
    settings = {setting.name: setting for overlay in info.overlays for setting in overlay.settings}
    for name, value in tile.settings.items():
        if name not in settings:
            raise unknown("setting", name, settings)
        check_number(name, value, settings[name].low, settings[name].high, whole=True)
    if tile.camera and not info.cameras:
        raise InputError(f"{info.spec.address} has one fixed view. Leave out the camera, or use orbit to zoom and pan.")
    if tile.inset and not isinstance(scene, ShowsObservation):
        raise InputError(f"{info.spec.address} has no picture of its observation. Leave out the inset.")
    shown = {name: opacity for name, opacity in overlays.items() if opacity > 0}
    backdrop = shot.colors.backdrop
    return View(
        tile.camera,
        shown,
        tile.settings,
        backdrop=backdrop,
        colour_blind=shot.colour_blind,
        look=shot.look,
        needs_still_camera=bool(tile.exposure),
    )


def check_camera(scene: Scene, run: Run, view: View, frame: int, drawing: Drawing3D) -> None:
    """Raises `InputError` if a frame's drawing shows that the scene does not know the view's camera.

    A scene may know more cameras than it lists, and may fall back on its first for one that it does not know.
    """
    listed = scene.describe().cameras
    if view.camera in ("", *listed):
        return
    usual = scene.draw(run, min(frame, run.last_frame), dataclasses.replace(view, camera=""))
    if not isinstance(usual, Drawing2D) and usual.camera == drawing.camera:
        raise unknown("camera", view.camera, listed)
