"""How a policy acts: controls that chatter, sit at their limits, or never vary.

Sound controllers chatter and saturate too. So either is a fault only where it goes with failing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.columns import Array
from ...core.run import INFO_PREFIX, Run
from ...core.scene import Scene
from ...debug.controls import Controls
from ..findings import FindingPlot, PolicyFinding
from ..lapses import JudgedEpisode
from .episodes import clearest_runs, line_of, mostly_bad
from .estimates import SignSize, bootstrap, proportion, ratio_of, rounded

# These three are shares of a control's range.
_DEAD_BAND = 0.005
_SWING = 0.25
_AT_LIMIT = 0.01
_PLOTTED_STEPS = 120
_LEAST_STEPS = 40  # In all episodes together.
_MOST_NAMED = 3


class _Habit(NamedTuple):
    """Something that a control may do at a step.

    Attributes:
        verb: As in "thrust changes sign".
        usual_share: Doing it in more of all steps is worth a word.
        lapse_share: Doing it in more of the steps of some lapses, and far less elsewhere, is a fault.
    """

    kind: str
    verb: str
    usual_share: float
    lapse_share: float
    advice: str


_SMOOTH = "Penalise changes of action, hold each action for a few steps, or filter it."
_SOFTEN = "Check the scale of its inputs and actions. Squash its output or penalise its size, so that gradients return."
_SIGN_CHANGES = _Habit("chatters", "changes sign", usual_share=0.6, lapse_share=0.3, advice=_SMOOTH)
_SWINGS = _Habit("chatters", "swings back", usual_share=0.6, lapse_share=0.3, advice=_SMOOTH)
_SWITCHES = _Habit("chatters", "switches back", usual_share=0.8, lapse_share=0.4, advice=_SMOOTH)
_SATURATION = _Habit("saturates", "sits at a limit", usual_share=0.9, lapse_share=0.9, advice=_SOFTEN)


class _Control(NamedTuple):
    """One number of the action through all episodes, with its name and its range."""

    name: str
    low: float
    high: float
    values: list[Array]


def action_signs(scene: Scene, episodes: Sequence[JudgedEpisode], rate: float) -> list[PolicyFinding]:
    """Finds controls that never vary, and the clearest case each of chatter and of saturation."""
    info = scene.describe()
    space = Controls(info.action_space)
    names = info.action_names
    if len(names) != len(space):
        names = ("action",) if len(space) == 1 else tuple(f"action {index}" for index in range(len(space)))
    actions = [episode.run.actions.reshape(len(episode.run.steps), -1).astype(float) for episode in episodes]
    if sum(map(len, actions)) < _LEAST_STEPS and not mostly_bad(episodes):
        return []
    # The scene clips what lies beyond a bound. A control with no bounds has only a nominal range.
    bounds = (np.ravel(getattr(info.action_space, side, space.low * np.nan)) for side in ("low", "high"))
    is_bounded = np.atleast_1d(np.isfinite(list(bounds)).all(axis=0))
    actions = [np.where(is_bounded, each.clip(space.low, space.high), each) for each in actions]
    controls = [
        _Control(name, space.low[index], space.high[index], [each[:, index] for each in actions])
        for index, name in enumerate(names)
    ]
    limited = [control for control, has_bounds in zip(controls, is_bounded, strict=True) if has_bounds]
    controls = [control for control in controls if control.high > control.low]
    still = [control for control in controls if _is_constant(control, space.is_discrete)]
    moving = [control for control in controls if not _is_constant(control, space.is_discrete)]
    limited = [control for control in limited if any(control is each for each in moving)]
    chatter = (_SWITCHES,) if space.is_discrete else (_SIGN_CHANGES, _SWINGS)
    chattering = _habit_sign(chatter, moving, episodes, rate / 2)
    if chattering is not None and chattering.is_fault:  # To swing between its limits is one fault, not two.
        limited = [control for control in limited if control.name != chattering.subject]
    found = [
        _constant_sign(still, episodes, is_whole_action=not moving),
        chattering,
        _habit_sign((_SATURATION,), limited, episodes, rate / 2),
    ]
    return [finding for finding in found if finding is not None]


def _is_constant(control: _Control, is_discrete: bool) -> bool:
    """Whether a control has one value in every step. Small values count, since a robot may be driven by those."""
    values = np.concatenate(control.values)
    return bool(np.ptp(values) <= (0 if is_discrete else 1e-4 * (control.high - control.low)))


def _succeeded(run: Run) -> bool:
    """Whether the environment itself called an episode a success."""
    return bool(np.all(run.extras.get(len(run.steps) - 1, {}).get(f"{INFO_PREFIX}is_success", False)))


def _constant_sign(
    still: Sequence[_Control], episodes: Sequence[JudgedEpisode], *, is_whole_action: bool
) -> PolicyFinding | None:
    """The finding on the controls that never vary. One that is held at its top, as full thrust is, may be sound."""
    is_fault = mostly_bad(episodes) or (is_whole_action and not all(_succeeded(each.run) for each in episodes))
    if not is_fault and not is_whole_action:
        still = [control for control in still if control.values[0][0] < control.high]
    if not still:
        return None
    settings = [f"{control.name} at {rounded(control.values[0][0])}" for control in still[:_MOST_NAMED]]
    if len(still) > _MOST_NAMED:
        settings.append(f"{len(still) - _MOST_NAMED} more")
    share = proportion(len(episodes), len(episodes))
    steps = sum(len(episode.run.steps) for episode in episodes)
    lead = "Its action never varies: it holds" if is_whole_action else "It holds"
    weight = 0.95 if is_whole_action else 0.75
    return PolicyFinding(
        kind="constant",
        subject="action" if is_whole_action else ", ".join(control.name for control in still[:_MOST_NAMED]),
        text=(
            f"{lead} {' and '.join(settings)} through all {steps:,} steps, in {len(episodes)} of {len(episodes)} "
            f"episodes {share.range_as_shares()}."
        ),
        effect=share.value,
        interval=share.interval,
        measure="share of episodes",
        advice="Check that its inputs reach it as they did in training, and that its outputs are not clipped away.",
        is_fault=is_fault,
        weight=weight if is_fault else 0.2,
        runs=clearest_runs(episodes, [len(episode.run.steps) for episode in episodes]),
        plot=_plot_of(still[0].name, still[0].values[0], first_step=0),
    )


def _steps_with(habit: _Habit, control: _Control, values: Array) -> Array:
    """For each step of one episode, whether a control shows a habit there."""
    width = control.high - control.low
    shows = np.zeros(len(values), bool)
    if habit is _SATURATION:
        shows = np.minimum(values - control.low, control.high - values) <= _AT_LIMIT * width
    elif habit is _SIGN_CHANGES:
        clear = np.flatnonzero(np.abs(values) > _DEAD_BAND * width)
        shows[clear[1:]] = np.diff(np.sign(values[clear])) != 0
    elif habit is _SWINGS:
        changes = np.diff(values)
        is_wide = np.abs(changes) >= _SWING * width
        shows[2:] = is_wide[1:] & is_wide[:-1] & (changes[1:] * changes[:-1] < 0)
    else:
        shows[2:] = (values[2:] == values[:-2]) & (values[2:] != values[1:-1])
    return shows


def _habit_sign(
    habits: Sequence[_Habit], controls: Sequence[_Control], episodes: Sequence[JudgedEpisode], rate: float
) -> PolicyFinding | None:
    """The weightiest finding on some forms of one habit, over all the controls. The earlier form goes first."""
    kinds = list(dict.fromkeys(lapse.kind for episode in episodes for lapse in episode.lapses))
    rate /= max(len(habits) * len(controls) * (len(kinds) + 1), 1)
    best = None
    for habit in habits:
        flags = [[_steps_with(habit, control, values) for values in control.values] for control in controls]
        found = [_usual_sign(habit, controls, flags, episodes, rate)]
        for control, own_flags in zip(controls, flags, strict=True):
            found += [_lapse_sign(habit, control, own_flags, episodes, kind, rate) for kind in kinds]
        clearest = max(filter(None, found), key=lambda finding: finding.weight, default=None)
        if clearest is not None and (best is None or clearest.is_fault > best.is_fault):
            best = clearest
    return best


def _usual_sign(
    habit: _Habit,
    controls: Sequence[_Control],
    flags: Sequence[Sequence[Array]],
    episodes: Sequence[JudgedEpisode],
    rate: float,
) -> PolicyFinding | None:
    """The finding on controls that show a habit in most of all steps. `flags` are by control, episode and step."""
    lengths = [len(episode.run.steps) for episode in episodes]
    shares: dict[int, SignSize] = {}
    for index, own in enumerate(flags):
        share = ratio_of([each.sum() for each in own], lengths)
        if share.value >= habit.usual_share and share.is_surely_above(habit.usual_share - 0.1, rate):
            shares[index] = share
    is_fault = mostly_bad(episodes)
    # Full thrust ahead while it steers is what one would expect.
    is_expected = habit is _SATURATION and not is_fault and len(shares) < len(controls)
    if not shares or is_expected or (habit is _SWITCHES and not is_fault):
        return None
    first, *others = sorted(shares, key=lambda index: -shares[index].value)
    control, share, counts = controls[first], shares[first], [each.sum() for each in flags[first]]
    text = f"Its {_noun(control)} {habit.verb} in {share.value:.0%} of steps {share.range_as_shares()}"
    if others:
        names = [controls[index].name for index in others[:_MOST_NAMED]]
        more = f" and {len(others) - _MOST_NAMED} more" if len(others) > _MOST_NAMED else ""
        text += f", and likewise {', '.join(names)}{more}"
    if is_fault:
        text += f". It fails in {sum(episode.went_badly for episode in episodes)} of {len(episodes)} episodes."
    else:
        text += ". No failure was seen to go with that."
    return PolicyFinding(
        kind=habit.kind,
        subject=control.name,
        text=text,
        effect=share.value,
        interval=share.interval,
        measure="share of steps",
        advice=habit.advice,
        is_fault=is_fault,
        weight=0.4 + 0.25 * share.value if is_fault else 0.2,
        runs=clearest_runs(episodes, counts),
        plot=_plot_of(control.name, control.values[int(np.argmax(counts))], first_step=0),
    )


def _lapse_sign(
    habit: _Habit, control: _Control, flags: Sequence[Array], episodes: Sequence[JudgedEpisode], kind: str, rate: float
) -> PolicyFinding | None:
    """The finding on a control that shows a habit during one kind of lapse, far more than when all is well."""
    sums, worst_counts, worst_lapses = [], [], []
    for episode, shows in zip(episodes, flags, strict=True):
        lapses = [lapse for lapse in episode.lapses if lapse.kind == kind]
        is_inside, is_well = episode.steps_in(lapses), ~episode.steps_in(episode.lapses)
        sums.append((shows[is_inside].sum(), is_inside.sum(), shows[is_well].sum(), is_well.sum()))
        counts = [int(shows[episode.steps_of(lapse)].sum()) for lapse in lapses]
        worst_counts.append(max(counts, default=0))
        worst_lapses.append(lapses[int(np.argmax(counts))] if lapses else None)
    _, inside_steps, shown_elsewhere, well_steps = np.sum(sums, axis=0)
    time_share = inside_steps / sum(map(len, flags))
    if time_share < 0.02 or np.count_nonzero(worst_counts) < 2:
        return None
    share = bootstrap(sums, lambda shown, inside, *_: shown / inside)
    excess = bootstrap(sums, lambda shown, inside, elsewhere, well: shown / inside - elsewhere / well)
    if not (share.value >= habit.lapse_share and excess.value >= 0.25 and excess.is_surely_above(0.1, rate)):
        return None
    at = int(np.argmax(worst_counts))
    lapse = worst_lapses[at]
    assert lapse is not None
    steps = episodes[at].steps_of(lapse)
    return PolicyFinding(
        kind=habit.kind,
        subject=control.name,
        text=(
            f'Its {_noun(control)} {habit.verb} in {share.value:.0%} of the steps marked "{kind}" '
            f"{share.range_as_shares()}, against {shown_elsewhere / well_steps:.0%} when all is well. At worst: "
            f"{worst_counts[at]} times in {steps.stop - steps.start} steps."
        ),
        effect=share.value,
        interval=share.interval,
        measure=f'share of the steps marked "{kind}"',
        advice=habit.advice,
        weight=0.66 + 0.1 * excess.value if habit.kind == "chatters" else 0.4 + 0.2 * excess.value,
        runs=clearest_runs(episodes, worst_counts),
        frame=lapse.frame,
        plot=_plot_of(control.name, control.values[at], first_step=max(steps.start - _PLOTTED_STEPS // 4, 0)),
    )


def _noun(control: _Control) -> str:
    """Names a control after "its". A name such as "x" would not show that it is one."""
    return control.name if control.name.startswith("action") else f"{control.name} action"


def _plot_of(name: str, values: Array, first_step: int) -> FindingPlot:
    """Plots a control through a stretch of an episode that is short enough to show single steps."""
    shown = values[first_step : first_step + _PLOTTED_STEPS]
    return FindingPlot("step", name, (line_of(name, first_step + np.arange(len(shown)), shown),))
