"""What a stored run holds, as plain data that any release can work out and JSON can keep."""

import hashlib

import numpy as np


def digests(arrays):
    """The type, shape and a hash of each array."""
    arrays = {name: np.asarray(array) for name, array in arrays.items()}
    return {
        name: f"{array.dtype.str} {array.shape} {hashlib.sha256(array.tobytes()).hexdigest()[:12]}"
        for name, array in arrays.items()
    }


def facts_of(run):
    return {
        "scene": [run.spec.address, run.seed],
        "words": [run.name, run.note, run.agent, run.outcome, *run.labels],
        "family": [run.uid, run.parent_uid, run.branch_frame],
        "markers": [[marker.frame, marker.kind, marker.text] for marker in run.markers],
        "edits": [[edit.kind, *edit.values] for edit in run.edits],
        "frames": digests(run.frames.arrays()),
        "steps": digests(run.steps.arrays()),
        "extras": {str(step): digests(extras) for step, extras in run.extras.items()},
        "checkpoints": {str(frame): digests(state) for frame, state in run.checkpoints.items()},
    }
