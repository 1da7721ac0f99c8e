"""The changes that any scene is tested with as causes: hidden parts of the observation, and its own model changes."""

from typing import NamedTuple

import numpy as np

from ...core.run import Run
from ...core.scene import Field, Scene
from ...core.trials import Change, HiddenInputs
from .observations import MOST_WHOLE_NUMBERS, flat_observation, sampled_observations, usual_row

_MOST_PARTS = 48
_MOST_UNNAMED_INPUTS = 16


class Alteration(NamedTuple):
    """A change to the world or to what the policy sees, without which a failure may not happen.

    Attributes:
        kind: The experiment, in a word, such as "friction".
        subject: What is changed, with its `pick_id` if it can be lit up. Of several alterations of one kind and
            subject, only the first that holds is reported.
        words: The change as it can follow "with": "3 times the friction".
    """

    kind: str
    subject: str
    words: str
    change: Change
    pick_id: int | None = None


def hidden_parts(scene: Scene, run: Run) -> list[Alteration]:
    """Lists an alteration for each part of the observation, which shows the policy that part's mean over the run.

    Whole numbers are held at their commonest values instead. Parts that never vary are left out, and so is a picture.
    """
    flat = flat_observation(scene, scene.recall(run, 0))
    is_whole = flat.dtype.kind != "f"
    if is_whole and not (flat.dtype.kind in "iub" and 0 < flat.size <= MOST_WHOLE_NUMBERS):
        return []
    seen = sampled_observations(scene, run)
    parts = scene.describe().observation_fields
    if not parts and seen.shape[1] <= _MOST_UNNAMED_INPUTS:
        parts = tuple(Field(f"obs[{index}]", index, index + 1) for index in range(seen.shape[1]))
    found = []
    for part in parts:
        values = seen[:, part.start : part.stop]
        is_all_of_it = values.shape == seen.shape
        if np.isfinite(values).all() and np.ptp(values, axis=0).any() and not is_all_of_it:
            hidden = HiddenInputs(part.start, usual_row(values))
            found.append(Alteration("hide", part.name, f"the input {part.name} hidden from the policy", hidden))
    return found[:_MOST_PARTS]
