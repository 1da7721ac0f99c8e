"""The story of a training: the same seed at each checkpoint, over the curve."""

import numpy as np
from msgspec.structs import replace

from ... import registry
from ...core.address import SceneSpec
from ...core.progress import Progress, Work
from ...exchange.training.folder import Training
from ...learning.comparison import playable
from ...policies.host import PolicySpec, open_policy
from ...policies.playing import play
from ..saving import Filming, held
from ..shot import SPEED_LIMITS, Clip, Plot, Shot
from .camera_work import drifting
from .staging import FADE_S, SLOW, short, totals_text

MOST_CHECKPOINTS = 8
_FILM_S, _LEAST_S, _HOLD_S = 26.0, 11.0, 0.8
_PLOT_POINTS = 120


def story_of_training(training: Training, spec: SceneSpec, seed: int, shot: Shot) -> Work[Filming]:
    """Plays one seed at a training's checkpoints, and cuts a clip of each. Each partial result is a warning.

    Of many checkpoints it takes the first, the last and some evenly between.
    """
    warnings: list[str] = []
    entrants = playable(spec.address, "The folder", training.checkpoints, warnings)
    everyone = [each.checkpoint for each in entrants if each.checkpoint]
    yield from (Progress(partial=warning) for warning in warnings)
    numbers = np.unique(np.linspace(0, len(everyone) - 1, MOST_CHECKPOINTS).round().astype(int)).tolist()
    scene, plot, runs, clips = registry.build(spec), _plot_of(training), {}, []
    info, each_s = scene.describe(), _FILM_S / len(numbers)
    for number in numbers:
        checkpoint = everyone[number]
        with open_policy(PolicySpec(checkpoint.agent), scene) as agent:
            yield Progress(len(clips), len(numbers), checkpoint.name, agent.warning or None)
            run = play(scene, agent, seed)
        scene_s = run.last_frame * info.frame_s
        least_s = _LEAST_S / len(numbers) + FADE_S - _HOLD_S  # A short run is slowed down, and not held.
        playing_s = min(max(scene_s / (2 * SLOW), least_s), each_s - _HOLD_S)
        speed = float(np.clip(round(scene_s / playing_s, 3), *SPEED_LIMITS))
        tile = replace(shot.tiles[0], origin=held(run, runs), speed=speed)
        totals = totals_text(run, has_cost=info.has_cost)
        title = checkpoint.path.name if checkpoint.step is None else f"After {checkpoint.step:,} steps"
        caption = f"Checkpoint {number + 1} of {len(everyone)}, seed {seed}: {totals}"
        clip = Clip((tile,), title=short(title), caption=caption, hold=_HOLD_S, fade=FADE_S if clips else 0.0)
        clip = drifting(shot, clip, {tile.origin: (scene, run)})
        clips.append(replace(clip, plot=plot, plot_at=checkpoint.step))
    return Filming(replace(shot, clips=tuple(clips)), runs)


def _plot_of(training: Training) -> Plot | None:
    """The return's curve, or else the first. A long one is averaged in equal parts."""
    names = training.usual_names[:1] or [curve.y_name for curve in training.curves[:1]]
    if (curve := next((each for each in training.curves if each.y_name in names), None)) is None:
        return None
    parts = np.array_split(np.column_stack([curve.x, curve.y]), min(len(curve.x), _PLOT_POINTS))
    x, y = (
        tuple(float(f"{value:.6g}") for value in axis) for axis in np.transpose([part.mean(axis=0) for part in parts])
    )
    return Plot(short(curve.y_name), x, y)
