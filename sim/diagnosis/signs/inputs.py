"""Inputs that lie outside what a policy's normaliser saw in training."""

from collections.abc import Sequence

import numpy as np

from ...core.columns import Array
from ...core.scene import Field, Scene
from ...policies.contract import TrainingFacts
from ..findings import FindingPlot, PolicyFinding
from ..lapses import JudgedEpisode
from .episodes import clearest_runs, line_of
from .estimates import SignSize, ratio_of, rounded

_FAR_DEVIATIONS = 5.0
# By Chebyshev's inequality, no more than this of the training's own inputs lay that far out, however they were spread.
_POSSIBLE_SHARE = 1 / _FAR_DEVIATIONS**2
_LEAST_SHARE = 0.1
_SAMPLED_STEPS = 100
_MOST_FINDINGS = 2


def unfamiliar_inputs(
    scene: Scene, episodes: Sequence[JudgedEpisode], facts: TrainingFacts, rate: float
) -> list[PolicyFinding]:
    """Finds the parts of the observation that are far from the normaliser's mean more often than training allows."""
    info, mean, std = scene.describe(), np.array(facts.observation_mean), np.array(facts.observation_std)
    shape = info.observation_space.shape
    if shape is None or not len(mean) == len(std) == np.prod(shape):
        return []
    frames = [_sampled_frames(episode) for episode in episodes]
    seen = [
        np.array([np.ravel(scene.recall(episode.run, frame)) for frame in own.tolist()], float)
        for episode, own in zip(episodes, frames, strict=True)
    ]
    # Frames are stored as float32, whose rounding must not count for an input that never varied.
    reach = _FAR_DEVIATIONS * std + 1e-6 * np.abs(mean)
    far_counts = np.array([(np.abs(each - mean) > reach).sum(axis=0) for each in seen])
    sample_counts = list(map(len, seen))
    parts = info.observation_fields or [Field(f"obs[{index}]", index, index + 1) for index in range(len(mean))]
    unfamiliar: list[tuple[Field, int, SignSize]] = []
    for part in parts:
        index = part.start + int(far_counts[:, part.start : part.stop].sum(axis=0).argmax())
        if far_counts[:, index].sum() >= _LEAST_SHARE * sum(sample_counts):
            share = ratio_of(far_counts[:, index], sample_counts)
            if share.is_surely_above(_POSSIBLE_SHARE, rate / len(mean)):
                unfamiliar.append((part, index, share))
    unfamiliar.sort(key=lambda each: -each[2].value)
    findings = []
    for part, index, share in unfamiliar[:_MOST_FINDINGS]:
        values = np.concatenate(seen)[:, index]
        typical = _typical_outlier(values, mean[index], reach[index])
        name = part.name if part.stop - part.start == 1 else f"{part.name}[{index - part.start}]"
        text = (
            f"Its input {name} is over {_FAR_DEVIATIONS:g} standard deviations from what its normaliser saw in "
            f"{share.value:.0%} of steps {share.range_as_shares()}: typically {rounded(typical)}, against "
            f"{rounded(mean[index])} ± {rounded(std[index])} in training."
        )
        if len(findings) == _MOST_FINDINGS - 1 and len(unfamiliar) > _MOST_FINDINGS:
            text += f" That holds for {len(unfamiliar)} parts of its observation."
        worst = int(far_counts[:, index].argmax())
        is_far = np.abs(seen[worst][:, index] - mean[index]) > reach[index]
        ends = frames[worst][[0, -1]]
        lines = (
            line_of(name, frames[worst], seen[worst][:, index]),
            line_of("its mean in training", ends, [mean[index]] * 2),
        )
        finding = PolicyFinding(
            kind="unfamiliar",
            subject=part.name,
            text=text,
            effect=share.value,
            interval=share.interval,
            measure="share of steps",
            advice="Check that the scene and the normaliser are those of its training. If so, train on such states.",
            weight=0.5 + 0.35 * share.value,
            runs=clearest_runs(episodes, far_counts[:, index]),
            frame=int(frames[worst][is_far.argmax()]),
            plot=FindingPlot("frame", name, lines),
        )
        findings.append(finding)
    return findings


def _sampled_frames(episode: JudgedEpisode) -> Array:
    """Picks evenly spaced frames at which the policy was asked for an action."""
    starts = np.append(0, episode.run.end_frames[:-1])
    return starts[np.linspace(0, len(starts) - 1, min(len(starts), _SAMPLED_STEPS)).round().astype(int)]


def _typical_outlier(values: Array, mean: float, reach: float) -> float:
    """The median of the values beyond `reach` from the mean, on the side that has more of them."""
    above, below = values[values > mean + reach], values[values < mean - reach]
    return float(np.median(above if len(above) >= len(below) else below))
