"""Draws a hosted environment's runs from what they carry: a MuJoCo model, pictures, or only observations."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from ...core.abilities import Contact, ObjectHistory
from ...core.assets import Asset, picture_of
from ...core.columns import Arrays
from ...core.drawing import Color, Drawing, Item3D
from ...core.drawing.compose import in_overlay, with_items
from ...core.drawing.shapes import picture_drawing, split_frame, with_alpha
from ...core.errors import InputError
from ...core.run import Edit, Run
from ...core.view import Overlay, View
from ...robots import history
from ...robots.cameras import mass_center_world
from ...robots.contacts import contact_events
from ...robots.drawing import draw_model
from ...robots.model import model_of
from ...robots.overlays import OVERLAYS, DrawnMoment, force_arrows
from ..edits import PUSH
from .bars import draw_numbers

PICTURE_ASSET = "picture"
PUSH_COLOR: Color = (1.0, 0.36, 0.62, 1.0)

_PUSHES = Overlay(
    "pushes", "Pushes", "An arrow on a body while it is pushed.", is_default=True, tells_story=True, only_adds=True
)
_NO_PICTURES_KEPT = "This run kept no pictures. They need its environment, and --trust for one of your own"
_PUSH_SHOWN_S = 0.3  # A short push is shown at least this long, or a film would miss it.


def model_overlays(*, has_cost: bool) -> tuple[Overlay, ...]:
    """What can be drawn over an environment that has a MuJoCo model."""
    return tuple(overlay for overlay in (*OVERLAYS, _PUSHES) if has_cost or overlay.name != "cost")


class Artist:
    """All that a scene shows of its runs. It needs no environment.

    Args:
        late_picture: For an environment that gives pictures: tries to get one for a frame of a run that kept none.
    """

    def __init__(self, frame_s: float, late_picture: Callable[[Run, int], Asset | None] | None = None) -> None:
        self._late_picture = late_picture
        self._frame_s = frame_s

    def draw(self, run: Run, frame: float, view: View) -> Drawing:
        """What a frame looks like."""
        with _reading_a_model():
            model = model_of(run)
            if model is not None:
                drawing, moment = draw_model(model, run, frame, view, frame_s=self._frame_s)
                return with_items(drawing, in_overlay("pushes", _push_arrows(moment, view.opacity("pushes"))))
        whole_frame, _, _ = split_frame(frame, run.last_frame)
        picture = run.assets.at(PICTURE_ASSET, whole_frame)
        if picture is None and self._late_picture is not None:
            picture = self._late_picture(run, whole_frame)
            if picture is None:
                return dataclasses.replace(draw_numbers(run, whole_frame, view), caption=_NO_PICTURES_KEPT)
        if picture is None:
            return draw_numbers(run, whole_frame, view)
        return picture_drawing(picture_of(picture)[..., :3], surround=view.backdrop)

    def history(self, run: Run, pick_id: int) -> ObjectHistory | None:
        """The body, geom or site that has a pick id, through a run."""
        with _reading_a_model():
            model = model_of(run)
            return None if model is None else history.object_history(model, run, pick_id, frame_s=self._frame_s)

    def contacts(self, run: Run) -> list[Contact]:
        """When bodies meet and part."""
        with _reading_a_model():
            model = model_of(run)
            return [] if model is None else contact_events(history.contacts_table(model, run))

    def tables(self, run: Run) -> Mapping[str, Arrays]:
        """The poses and the contacts, for export."""
        with _reading_a_model():
            model = model_of(run)
            if model is None:
                return {}
            return {"poses": history.poses_table(model, run), "contacts": history.contacts_table(model, run)}


@contextlib.contextmanager
def _reading_a_model() -> Iterator[None]:
    """Reports arrays that do not fit together as a damaged run. They may come from anybody's file."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, ValueError, TypeError, OverflowError) as error:
        raise InputError(
            f"This run's model does not fit its frames ({type(error).__name__}: {error}). "
            "Restore its file from a copy, or record it again."
        ) from error


def _push_arrows(moment: DrawnMoment, opacity: float) -> list[Item3D]:
    """An arrow from the centre of mass of each body that is being pushed."""
    pushes = [edit for edit in moment.run.edits if edit.kind == PUSH and _is_under_way(edit, moment)]
    if not pushes or opacity <= 0:
        return []
    bodies = np.array([[push.values[0]] for push in pushes], int)
    points_world = np.array([mass_center_world(moment.model, moment.poses, body) for body in bodies])
    forces_n = np.array([push.values[1:4] for push in pushes])
    weight_n = moment.model.weight_n(bodies[-1, 0])
    return force_arrows(moment, points_world, forces_n, with_alpha(PUSH_COLOR, opacity), weight_n=weight_n)


def _is_under_way(push: Edit, moment: DrawnMoment) -> bool:
    """Whether a push acts at this moment, or has only just ended."""
    return 0 <= moment.frame - push.frame < max(push.values[4], _PUSH_SHOWN_S / moment.frame_s)
