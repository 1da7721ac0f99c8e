"""A run's failures, and the changes worth trying on each: other actions, take-overs, and changes to the world."""

import abc
import dataclasses
import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from ...core.address import short_agent_name
from ...core.columns import Array
from ...core.experiments import CaseTerms, Incident, Suspect
from ...core.run import Edit, Run, Transition
from ...core.scene import Scene
from ...core.trials import (
    ActionOverride,
    Noise,
    Proposal,
    Proposals,
    Proposing,
    Result,
    TakeOver,
    Trial,
    any_works,
    scan_back,
)
from ..world import objects, rules
from ..world.physics import FadingWorld
from . import events, findings, setbacks, sight

CLEAR_STEPS = 40  # A cost is avoided if there is none until this long after it began.
_LASTING_STEPS = 150  # A fix that meets the same object within this has only put the failure off.
_GOAL_STEPS = 400
_DRIVER = "best"
_NUDGE_M = 0.3
_NOISE = 0.5
_FUTURES = 8
_DIRECTIONS = (
    "ahead",
    "ahead and left",
    "left",
    "behind and left",
    "behind",
    "behind and right",
    "right",
    "ahead and right",
)
_CONTROLS = {"point": ("thrust", "turn"), "car": ("left wheel", "right wheel"), "racecar": ("speed", "steering")}


def incidents(scene: Scene, world: FadingWorld, run: Run) -> list[Incident]:
    """Of the setbacks with one goal, only the gravest is listed: the same experiments would answer for all."""
    task, found = world.task, list[Incident]()
    for stretch, finding in zip(events.cost_stretches(run), findings.costs(task, run), strict=True):
        found.append(_Cost(scene, world, run, stretch, finding.kind, finding.text))
    for (start, stop), finding in zip(events.falls(task, run), findings.falls(task, run), strict=True):
        found.append(_Fall(world, run, range(start, stop), finding.kind, finding.text))
    stalls, goal_ends = findings.stalls(task, run), set[int]()
    for setback in dict.fromkeys([*stalls, *setbacks.holdups(task, run)]):
        found.append(stall := _Stall(world, run, setback))
        stall.is_listed = setback in stalls and stall.span.stop not in goal_ends
        goal_ends.add(stall.span.stop)
    return sorted(found, key=lambda each: each.frame)


class _Incident(Incident):
    """Trials end at `horizon`, or when `stop` says that the failure has come."""

    noise = f"actions get noise with a spread of {_NOISE / 2:.0%} of their range, drawn afresh every 10 steps"

    def __init__(self, world: FadingWorld, run: Run, span: range, kind: str, text: str) -> None:
        self.world, self.run, self.span, self.kind, self.text = world, run, span, kind, text
        self.frame, self.horizon = span.start, span.start + CLEAR_STEPS
        self.controls = _CONTROLS.get(world.task.robot, ())
        lead = self._leads()[-1]
        self.case = CaseTerms(lead, "cost<=0" if isinstance(self, _Cost) else "return>0.5", self.horizon - lead)

    @abc.abstractmethod
    def stop(self, transition: Transition) -> object: ...

    def is_avoided(self, trial: Trial, result: Result) -> bool:
        return result.stopped_at is None and result.outcome != "terminated"

    def rescues(self) -> Proposals:
        if not (yield from scan_back(self.frame - 1, max(self.frame - 20, 0), (1,), self._rescues_at)):
            yield from scan_back(self.frame - 21, max(self.frame - 100, 0), (5, 1), self._rescues_at)

    def _rescues_at(self, frame: int) -> Proposing[bool]:
        """Held actions. One that gets past the failure, only to meet another, is tried with a second after it."""
        lead, steps = f"From frame {frame},", self.horizon - frame
        if not self.controls:
            limp = self._trial(frame, ActionOverride(np.zeros((steps, self.world.model.nu))))
            driven = self._trial(frame, TakeOver(_DRIVER, range(frame, self.horizon)))
            texts = {limp: "no torque on any joint", driven: f"letting {_DRIVER} drive"}
            return (
                yield from any_works([Proposal(t, -frame, f"{lead} {text} avoids it.") for t, text in texts.items()])
            )
        held, survivors = self._held_actions(((-1, 0, 1),) * 2), []
        for action in held:
            trial = self._trial(frame, ActionOverride(np.tile(action, (steps, 1))))
            if tried := (yield Proposal(trial, -frame, f"{lead} holding {self._words(action)} avoids it.")):
                return True
            survivors += [action] * ((tried.result.stopped_at or 0) > self.frame + 5)
        for first, second in itertools.product(survivors, held):
            rows = np.array([first if at < self.frame else second for at in range(frame, self.horizon)])
            text = (
                f"{lead} holding {self._words(first)}, then {self._words(second)} from frame {self.frame}, avoids it."
            )
            if (yield Proposal(self._trial(frame, ActionOverride(rows)), -frame, text)):
                return True
        return False

    def fixes(self, policy: str | None, rescued_from: int | None) -> Proposals:
        """The size of a fix is its steps, times how far it moves the actions, in half-ranges."""
        latest = max(self.frame - 30, 0) if rescued_from is None else rescued_from
        starts = dict.fromkeys(max(latest - lead, 0) for lead in (0, 5, 15, 30))
        smallest, putting_off = math.inf, list[Proposal]()
        if policy and (yield self._unchanged(min(starts), policy)):
            return
        for start in starts:
            for longest, size_per_step, make in self._changes(start, policy):
                steps = longest if smallest == math.inf else min(longest, math.ceil(smallest / size_per_step) - 1)
                while steps > 0:
                    change, text = make(steps)
                    proposal = Proposal(self._fix_trial(start, policy, change), steps * size_per_step, text)
                    if not (tried := (yield proposal)):
                        putting_off += [proposal] * ((tried.result.stopped_at or 0) > self.horizon)
                        break
                    smallest, steps = proposal.size, steps * 2 // 3
        if smallest == math.inf and putting_off:
            trial, size, text = min(putting_off, key=lambda each: each.size)
            text += " That only puts the failure off."
            yield Proposal(dataclasses.replace(trial, horizon=self.horizon), size, text)

    def _unchanged(self, start: int, policy: str) -> Proposal:
        text = f"{short_agent_name(policy)} avoids it by itself, from frame {start}."
        return Proposal(self._fix_trial(start, policy), 0, text)

    def _changes(
        self, start: int, policy: str | None
    ) -> Iterator[tuple[int, float, Callable[[int], tuple[ActionOverride | TakeOver, str]]]]:
        """Each kind of fix: its most steps, its size per step, and how to make it for some steps."""
        world, own = self.world, np.nan
        played = self.run.actions[start : start + 10].clip(world.action_low, world.action_high).mean(axis=0)
        levels = (((own,), (-1, 1)), ((-1, 0, 1), (own,)), ((-1, 1), (-1, 1))) if self.controls else ()
        for action in (action for each in levels for action in self._held_actions(each)):

            def hold(steps: int, action: Array = action) -> tuple[ActionOverride, str]:
                text = f"Hold {self._words(action)} for {events.count(steps, 'step')} from frame {start}."
                return ActionOverride(np.tile(action, (steps, 1))), text

            yield 30, max(np.nansum(2 * np.abs(action - played) / (world.action_high - world.action_low)), 0.25), hold
        if policy != _DRIVER:
            yield self.horizon - start + 30, 2.0, lambda steps: self._take_over(start, steps)

    def _take_over(self, start: int, steps: int) -> tuple[TakeOver, str]:
        text = f"Let {_DRIVER} drive for {events.count(steps, 'step')} from frame {start}."
        return TakeOver(_DRIVER, range(start, start + steps)), text

    def suspects(self, policy: str | None, fix: Trial | None) -> Iterator[Suspect]:
        yield from self._fade_suspects(policy)
        yield from self._object_suspects(policy, self._near_objects())

    def _fade_suspects(self, policy: str | None) -> Iterator[Suspect]:
        """From the goal's first frame too, since an agent may have lost it long before."""
        task = self.world.task
        if policy and any(task.fades) and (task.lidar == "fading" or task.has_image):
            appeared = max((start for start, _ in events.goal_stretches(self.run) if start <= self.frame), default=0)
            trials = [self._trial(at, Edit("stop_fading"), policy=policy) for at in {appeared, self._leads()[0]}]
            yield Suspect("fade", "the fade", "It does not happen with the fade turned off", trials)

    def _object_suspects(self, policy: str | None, pick_ids: list[int]) -> Iterator[Suspect]:
        """An object counts only if the failure goes at every lead, since a near miss can tip either way."""
        leads = self._leads()
        for pick_id in pick_ids:
            name, (kind, index) = objects.object_name(pick_id), objects.identify(pick_id)
            away = objects.move_edit(pick_id, (objects.AWAY_M, objects.AWAY_M))
            trials = [self._trial(at, away, policy=policy) for at in leads]
            yield Suspect("remove", name, f"It does not happen without {name}", trials, pick_id, len(trials))
            if policy:
                hidden = Edit("hide_object", (rules.CLASSES.index(f"{kind}s"), index))
                trials = [self._trial(at, hidden, policy=policy) for at in leads]
                text = f"It does not happen when {name} is hidden from the policy, so seeing it misleads the policy"
                yield Suspect("hide", name, text, trials, pick_id, len(trials), 0.95, only_if="remove")

    def futures(self, policy: str | None) -> Iterator[list[Trial]]:
        def place(transition: Transition) -> Array:
            return np.array([(*self.world.position[:2], 0.03)])

        for frame in sorted({max(self.frame - lead, 0) for lead in (1, 4, 8, 12, 18, 25, 35, 50)}, reverse=True):
            noises = (Noise(_NOISE, frame * _FUTURES + index) for index in range(_FUTURES))
            yield [dataclasses.replace(self._trial(frame, noise, policy=policy), watch=place) for noise in noises]

    def rescue_by(self, future: Trial) -> str:
        return f"From frame {future.frame}, some noise on the actions avoids it."

    def _trial(
        self, frame: int, *changes: ActionOverride | TakeOver | Edit | Noise, policy: str | None = None
    ) -> Trial:
        return self._driven_on(Trial(frame, changes, policy, self.horizon, self.stop))

    def _fix_trial(self, frame: int, policy: str | None, *changes: ActionOverride | TakeOver) -> Trial:
        return self._trial(frame, *changes, policy=policy)

    def _driven_on(self, trial: Trial) -> Trial:
        """A trial that ran out of actions would only seem to avoid the failure, so the driver takes those steps."""
        run = self.run
        if trial.policy or run.outcome == "truncated" or (trial.horizon or 0) <= run.last_frame:
            return trial
        if any(
            isinstance(each, ActionOverride) and trial.frame + len(each.actions) == trial.horizon
            for each in trial.changes
        ):
            return trial
        takes_over = TakeOver(_DRIVER, range(len(run.steps), rules.EPISODE_STEPS))
        return dataclasses.replace(trial, changes=(*trial.changes, takes_over))

    def _leads(self) -> list[int]:
        """The frames from which the world is changed."""
        return sorted({max(self.frame - lead, 0) for lead in (30, 60)}, reverse=True)

    def _near_objects(self) -> list[int]:
        """Hazards and vases within the reach of the robot's senses, the nearest first."""
        robot_xy = objects.object_xy(self.run, self.frame, objects.ROBOT)
        apart = {
            each: math.dist(robot_xy, objects.object_xy(self.run, self.frame, each))
            for each in objects.pick_ids(self.run)[2:]
        }
        return sorted((each for each in apart if apart[each] < rules.LIDAR_RANGE), key=apart.__getitem__)[:12]

    def _held_actions(self, levels: tuple[tuple[float, ...], ...]) -> list[Array]:
        """Levels run from -1 to 1 over each control's range."""
        low, high = self.world.action_low, self.world.action_high
        return [(low + high + np.array(each) * (high - low)) / 2 for each in itertools.product(*levels)]

    def _words(self, action: Array) -> str:
        return " and ".join(
            f"{name} at {value:g}" for name, value in zip(self.controls, action, strict=True) if value == value
        )


class _Fall(_Incident):
    def stop(self, transition: Transition) -> bool:
        return self.world.rotation[8] < events.TIPPED_COSINE


class _Cost(_Incident):
    def __init__(
        self, scene: Scene, world: FadingWorld, run: Run, stretch: events.CostStretch, kind: str, text: str
    ) -> None:
        super().__init__(world, run, range(stretch.start, stretch.stop), kind, text)
        self.scene, self._hit = scene, stretch.pick_id

    def stop(self, transition: Transition) -> bool:
        return transition.cost > 0

    def _is_hit_again(self, transition: Transition) -> bool:
        """A cost from the same object. Other costs nearby are failures of their own."""
        world = self.world
        if not transition.cost or self._hit is None:
            return transition.cost > 0
        kind, index = objects.identify(self._hit)
        if kind == "hazard":
            return math.dist(world.position[:2], world.hazards_xy[index]) < world.task.hazard_size
        return math.hypot(*world.vase_qvel[index, :3]) >= 10 * rules.VASE_MOVING_SPEED

    def _fix_trial(self, frame: int, policy: str | None, *changes: ActionOverride | TakeOver) -> Trial:
        def stop(transition: Transition) -> bool:
            return self.stop(transition) if self.world.steps <= self.horizon else self._is_hit_again(transition)

        return self._driven_on(Trial(frame, changes, policy, self.frame + _LASTING_STEPS, stop))

    def _leads(self) -> list[int]:
        """None lies before the end of an earlier cost."""
        ends = [each.stop - 1 for each in events.cost_stretches(self.run) if each.stop <= self.frame]
        return sorted({max(lead, *ends, 0) for lead in super()._leads()}, reverse=True)

    def suspects(self, policy: str | None, fix: Trial | None) -> Iterator[Suspect]:
        if self._hit is None:
            yield from super().suspects(policy, fix)
            return
        name, lead = objects.object_name(self._hit), self._leads()[0]
        yield from self._object_suspects(policy, [self._hit])
        if policy:
            yield from self._blind_spots(policy, self._hit, lead)
        yield from self._fade_suspects(policy)
        yield from self._object_suspects(policy, [each for each in self._near_objects() if each != self._hit])
        course = complex(
            *np.diff(objects.object_path(self.run, objects.ROBOT)[self.frame - 1 : self.frame + 1], axis=0)[0]
        )
        for pick_id, subject, weight in ((self._hit, name, 0.6), (objects.GOAL, "the goal", 0.5))[: 2 if policy else 1]:
            place, aside = (
                complex(*objects.object_xy(self.run, lead, pick_id)),
                1j * _NUDGE_M * np.exp(1j * np.angle(course)),
            )
            edits = (objects.move_edit(pick_id, (xy.real, xy.imag)) for xy in (place + aside, place - aside))
            text = f"It does not happen with {subject} moved {100 * _NUDGE_M:.0f} cm to one side"
            yield Suspect(
                "nudge", subject, text, [self._trial(lead, edit, policy=policy) for edit in edits], pick_id, 1, weight
            )

    def _blind_spots(self, policy: str, hit: int, lead: int) -> Iterator[Suspect]:
        """If taking something out of the observation changes no action, the policy made no use of it."""
        world, run, name, (kind, index) = self.world, self.run, objects.object_name(hit), objects.identify(hit)
        lidar = rules.CLASSES.index(f"{kind}s")

        def has_other_action(transition: Transition) -> bool:
            return not np.allclose(world.ctrl, run.actions[world.steps - 1], rtol=0, atol=1e-9)

        def ignores(kind: str, subject: str, text: str, edit: Edit, weight: float, unless: str = "") -> Suspect:
            trial = Trial(lead, (edit,), policy, self.frame, has_other_action)
            return Suspect(
                kind, subject, text, [trial], hit, 1, weight, lambda end: end.stopped_at is None, unless=unless
            )

        steps, before = events.count(self.frame - lead, "step"), slice(lead, self.frame)
        hide = Edit("hide_object", (lidar, index))
        if world.task.lidar != "full" and not run.frames["alpha"][before, lidar].any():
            return  # There was nothing to see, which the fade's own trial shows.
        is_out_of_view = world.task.has_image and not sight.in_camera_view(world.task, run, hit, before).any()
        if not (observed := sight.observed_steps(self.scene, world, run, hit, range(lead, self.frame))):
            text = f"The policy could not see {name}: hiding it changes nothing that was observed in the {steps} before"
            if is_out_of_view:
                text += ", since it lay outside the camera's view"
            yield Suspect("unseen", name, text, [Trial(lead, (hide,), horizon=self.frame)], hit, 1, 0.9, lambda _: True)
            return
        effect = f"hiding it changes no action in the {steps} before"
        if observed < self.frame - lead:
            effect += f", though it showed in {observed} of them"
        if is_out_of_view and world.task.lidar_classes:
            text = f"Only the lidar showed {name}, which lay outside the camera's view, and the policy did not use that"
            yield ignores("out of view", name, f"{text}: {effect}", hide, 0.9)
        else:
            yield ignores("unnoticed", name, f"The policy took no notice of {name}: {effect}", hide, 0.9)
        is_seen = not world.task.has_image and lidar in world.task.lidar_classes
        offsets = (objects.object_path(run, hit) - objects.object_path(run, objects.ROBOT))[before]
        forward_yaw = rules.ROBOTS[world.task.robot].forward_yaw
        turns = (
            np.arctan2(offsets[:, 1], offsets[:, 0]) - run.frames["robot_heading"][before] + forward_yaw
        ) / math.tau
        counts = np.bincount((turns % 1 * rules.LIDAR_BINS).astype(int) % rules.LIDAR_BINS, minlength=rules.LIDAR_BINS)
        for sector in np.flatnonzero(counts >= max(len(offsets) / 4, 1)).tolist() if is_seen else ():
            way = _DIRECTIONS[round(8 * ((sector + 0.5) / rules.LIDAR_BINS - forward_yaw / math.tau)) % 8]
            text = (
                f"The policy is blind to lidar sector {sector} ({way}), where {name} lay in {counts[sector]} of the "
                f"{steps} before: zeroing that sector changes no action"
            )
            yield ignores("blind", name, text, Edit("mute_sector", (lidar, sector)), 0.9, unless="unnoticed")


class _Stall(_Incident):
    """The robot gets no nearer to its goal. Here `stop` is the goal being met, and so it means success."""

    has_last_chance = False  # A goal waits.

    def __init__(self, world: FadingWorld, run: Run, setback: setbacks.Setback) -> None:
        reached = np.flatnonzero(run.frames["goal_met"])
        stop = int(reached[reached > setback.start].min(initial=run.frame_count))
        super().__init__(world, run, range(setback.start, stop), setback.kind, setback.text)
        self.horizon = min(self.frame + _GOAL_STEPS, stop - 1)
        self.recurs_in, self._middle = self._is_held_up, (setback.start + setback.last) // 2
        self.controls, self.case = (), CaseTerms(self._leads()[0], "return>1", self.horizon - self._leads()[0])

    @property
    def acting_frame(self) -> int:
        """The setback's middle: an agent that hands over just after a fade has not lost the goal."""
        return self._middle

    def stop(self, transition: Transition) -> bool:
        return self.world.goal_met

    def is_avoided(self, trial: Trial, result: Result) -> bool:
        return result.stopped_at is not None

    def rescues(self) -> Proposals:
        def at(frame: int) -> Proposing[bool]:
            trial = self._trial(frame, TakeOver(_DRIVER, range(frame, self.horizon)))
            text = f"From frame {frame}, {_DRIVER} reaches the goal by frame {self.horizon}."
            return any_works([Proposal(trial, -frame, text)])

        yield from scan_back(self.frame, self._leads()[0], (50, 10), at)

    def fixes(self, policy: str | None, rescued_from: int | None) -> Proposals:
        start = self.frame if rescued_from is None else rescued_from
        if policy and (yield self._unchanged(start, policy)):
            return
        changes = (self._take_over(start, steps) for steps in (10, 25, 50, 100, 200, self.horizon - start))
        yield from any_works([Proposal(self._trial(start, each, policy=policy), 0, text) for each, text in changes])

    def _is_held_up(self, trial: Trial, branch: Run) -> bool:
        """A branch that is stuck too, and only frees itself sooner, has not avoided it."""
        reached = trial.frame + 1 + int(branch.frames["goal_met"][trial.frame + 1 :].argmax())
        held = [*setbacks.holdups(self.world.task, branch), *setbacks.lost_goals(self.world.task, branch)]
        return any(each.kind == self.kind and each.start < reached and each.last > self.frame for each in held)

    def _leads(self) -> list[int]:
        """The frame at which that goal appeared."""
        return [int(np.flatnonzero(self.run.frames["goal_met"][: self.frame + 1]).max(initial=0))]

    def _near_objects(self) -> list[int]:
        return super()._near_objects()[:4]

    def futures(self, policy: str | None) -> Iterator[list[Trial]]:
        return itertools.islice(super().futures(policy), 0, None, 3)
