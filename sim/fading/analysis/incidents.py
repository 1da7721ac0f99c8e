"""A run's failures, and the changes worth trying on each: other actions, take-overs, and changes to the world."""

import cmath
import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...core.columns import Array
from ...core.experiments import CaseTerms, Incident, Suspect
from ...core.run import Edit, Run, Transition
from ...core.scene import Scene
from ...core.telling import Evidence, Telling
from ...core.trials import (
    Change,
    Proposal,
    Proposals,
    Proposing,
    Result,
    StepReader,
    TakeOver,
    Trial,
    any_works,
    scan_back,
)
from ...debug.controls import Controls
from ...debug.incidents import searches
from ..world import objects, rules
from ..world.physics import FadingWorld
from . import events, findings, setbacks, telling
from .suspects import Lineup

CLEAR_STEPS = 40  # A cost is avoided if there is none until this long after it began.
_LASTING_STEPS = 150  # A fix that meets the same object within this has only put the failure off.
_GOAL_STEPS = 400
_DRIVER = "best"
_NOISE = 0.5
_PLACEBO_PUSH_M_S = 0.04  # It carries Point about 2 cm aside.
_SHALLOW_M = 0.01
# Half of all pushes lead further in, so even the slightest touch is seldom avoided by half.
_SHALLOW_GRAZE_SHARE = 0.15
_GOLDEN_ANGLE_RAD = math.pi * (3 - math.sqrt(5))  # Its multiples spread evenly round a circle, however many.
_CONTROL_NAMES = {"point": ("thrust", "turn"), "car": ("left wheel", "right wheel"), "racecar": ("speed", "steering")}
_OWN = (np.nan,)  # The level that leaves a control to the policy.
_FIX_LEVELS = ((_OWN, (-1, 1)), ((-1, 0, 1), _OWN), ((-1, 1), (-1, 1)))


class _Live(Protocol):
    """The scene in which a trial is played, as far as the tests of its steps read it."""

    world: FadingWorld


def incidents(scene: Scene, world: FadingWorld, run: Run) -> list[Incident]:
    """Lists a run's costs, falls and setbacks in frame order, each with the experiments to try on it.

    Of the setbacks with one goal only the gravest is listed, since the same experiments would answer for all.
    """
    task, found = world.task, list[Incident]()
    for stretch, finding in zip(events.cost_stretches(run), findings.cost_findings(task, run), strict=True):
        found.append(_Cost(scene, world, run, stretch, kind=finding.kind, text=finding.text))
    for (start, stop), finding in zip(events.falls(task, run), findings.fall_findings(task, run), strict=True):
        fall = _RobotIncident(
            scene, world, run, range(start, stop), kind=finding.kind, text=finding.text, stop=_is_down
        )
        found.append(fall)
    stalls, goal_ends = findings.stalls(task, run), set[int]()
    for setback in dict.fromkeys([*stalls, *setbacks.holdups(task, run)]):
        stall = _Stall(scene, world, run, setback)
        stall.is_listed = setback in stalls and stall.span.stop not in goal_ends
        goal_ends.add(stall.span.stop)
        found.append(stall)
    return sorted(found, key=lambda each: each.frame)


class _RobotIncident(Incident):
    """A failure of the robot, such as a fall. Its trials end at `horizon`, or when `stop` says that it has come."""

    _placebo_tries = 12

    def __init__(
        self, scene: Scene, world: FadingWorld, run: Run, span: range, *, kind: str, text: str, stop: StepReader
    ) -> None:
        """Sets up the experiments on a failure that lasts through the frames of `span`."""
        self.scene, self.world, self.run, self.stop = scene, world, run, stop
        self.span, self.kind, self.text = span, kind, text
        self.frame, self.horizon = span.start, span.start + CLEAR_STEPS
        self.has_wheels = world.task.robot in _CONTROL_NAMES
        self.controls = Controls(scene.describe().action_space, _CONTROL_NAMES.get(world.task.robot, ()))
        self.noise = self.controls.describe_noise(_NOISE)
        start = self._change_frames()[-1]
        self.case = CaseTerms(start, "return>0.5", self.horizon - start)

    def is_avoided(self, trial: Trial, result: Result) -> bool:
        """Returns whether a trial lasted to its horizon without the failure, and without ending the episode."""
        return result.stopped_at is None and result.outcome != "terminated"

    def rescues(self, policy: str | None) -> Proposals:
        """Searches each of the 20 frames before the failure for a rescue, and then every fifth of the 80 before."""
        if not (yield from scan_back(self.frame - 1, max(self.frame - 20, 0), (1,), self._rescue_from)):
            yield from scan_back(self.frame - 21, max(self.frame - 100, 0), (5, 1), self._rescue_from)

    def _rescue_from(self, frame: int) -> Proposing[bool]:
        """Searches from one frame for a rescue: held actions or, for a robot with legs, going limp or a take-over."""
        frames = range(frame, self.horizon)
        if self.has_wheels:
            return searches.rescue_by_holding(
                self.controls,
                self.controls.at_levels([(-1, 0, 1)] * 2),
                lambda change: self._trial(frame, change),
                frames=frames,
                failure=self.frame,
            )
        changes = {
            "no torque on any joint": searches.held(self.controls, np.zeros(len(self.controls)), len(frames)),
            f"letting {_DRIVER} drive": TakeOver(_DRIVER, frames),
        }
        return any_works(
            Proposal(self._trial(frame, change), -frame, f"From frame {frame}, {words} avoids it.")
            for words, change in changes.items()
        )

    def fixes(self, policy: str | None, rescue: Trial | None) -> Proposals:
        """Searches for the smallest held action or take-over that avoids the failure, or at least puts it off."""
        latest = max(self.frame - 30, 0) if rescue is None else rescue.frame
        starts = list(dict.fromkeys(max(latest - lead, 0) for lead in (0, 5, 15, 30)))
        if policy and (yield searches.no_change(self._fix_trial(min(starts), policy=policy), policy)):
            return
        best, failed = yield from searches.shrink_fixes(
            self._kinds_of_fix(starts, policy), lambda frame, change: self._fix_trial(frame, change, policy=policy)
        )
        putting_off = [each.proposal for each in failed if (each.result.stopped_at or 0) > self.horizon]
        if best is None and putting_off:
            trial, size, text = min(putting_off, key=lambda each: each.size)
            yield Proposal(
                dataclasses.replace(trial, horizon=self.horizon), size, f"{text} That only puts the failure off."
            )

    def _kinds_of_fix(self, starts: Sequence[int], policy: str | None) -> Iterator[searches.Stretchable]:
        """Yields the fixes to try from each of some frames: held actions, if the robot has wheels, and a take-over."""
        for start in starts:
            if self.has_wheels:
                for levels in _FIX_LEVELS:
                    for action in self.controls.at_levels(levels):
                        yield searches.holding(self.run, self.controls, action, frame=start, most_steps=30)
            if policy != _DRIVER:
                yield self._take_over(start)

    def _take_over(self, start: int) -> searches.Stretchable:
        """Makes the kind of fix in which the built-in driver acts from a frame on."""
        return searches.taking_over(self.run, _DRIVER, frame=start, most_steps=self.horizon - start + 30, verb="drive")

    def suspects(self, policy: str | None) -> Iterator[Suspect]:
        """Lists the fade and the objects near the robot as possible causes."""
        lineup = self._lineup(policy)
        yield from lineup.fade()
        yield from lineup.hidden(self._near_objects())
        yield from lineup.removed(self._near_objects())

    def placebos(self, policy: str | None) -> tuple[Trial, ...]:
        """Lists trials that start at various frames before the failure, each with only some brief noise."""
        latest, earliest = self._change_frames()[0], self._change_frames()[-1]
        frames = np.linspace(earliest, latest, self._placebo_tries).astype(int).tolist()
        return searches.placebos_of([self._trial(frame, policy=policy) for frame in frames])

    def describe_no_suspects(self, policy: str | None) -> str:
        """Says why no cause was tested: there is no other object near, and perhaps no policy to hide things from."""
        if policy is None:
            return "None was tried: what the policy saw can be tested only if it plays on."
        return super().describe_no_suspects(policy)

    def futures(self, policy: str | None) -> Iterator[list[Trial]]:
        """Lists a batch of noisy trials, which trace the robot's path, for each of some frames before the failure."""
        for frame in sorted({max(self.frame - lead, 0) for lead in (1, 4, 8, 12, 18, 25, 35, 50)}, reverse=True):
            trial = dataclasses.replace(self._trial(frame, policy=policy), watch=_robot_place)
            yield searches.noisy_futures(trial, _NOISE)

    def rescue_by(self, future: Trial) -> str:
        """Describes as a rescue a noisy future that avoided the failure."""
        return f"From frame {future.frame}, some noise on the actions avoids it."

    def tell(self, evidence: Evidence) -> Telling:
        """Puts a fall into the few words of a story."""
        return telling.tell_fall(self.run, self.frame, self.horizon, evidence)

    def _trial(self, frame: int, *changes: Change, policy: str | None = None) -> Trial:
        """Makes the trial that asks whether some changes from a frame avoid the failure up to the horizon."""
        trial = Trial(frame, changes, policy, horizon=self.horizon, stop=self.stop)
        return searches.with_helper(self.run, trial, _DRIVER)

    def _fix_trial(self, frame: int, *changes: Change, policy: str | None) -> Trial:
        """Makes the trial that judges some changes from a frame as a fix."""
        return self._trial(frame, *changes, policy=policy)

    def _lineup(self, policy: str | None) -> Lineup:
        """Returns the maker of this failure's suspects, for trials in which a policy plays on."""
        return Lineup(
            self.scene,
            self.world,
            self.run,
            policy=policy,
            failure_frame=self.frame,
            change_frames=self._change_frames(),
            placebos=self.placebos(policy),
            make_trial=lambda frame, edit: self._trial(frame, edit, policy=policy),
        )

    def _change_frames(self) -> list[int]:
        """Lists the frames from which to try changes to the world, the latest first."""
        return sorted({max(self.frame - lead, 0) for lead in (30, 60)}, reverse=True)

    def _near_objects(self) -> list[int]:
        """Lists the ids of up to 12 hazards and vases within the lidar's range at the failure, the nearest first."""
        robot_xy = objects.object_xy(self.run, self.frame, objects.ROBOT)
        apart_m = {
            each: math.dist(robot_xy, objects.object_xy(self.run, self.frame, each))
            for each in objects.pick_ids(self.run)[2:]
        }
        return sorted((each for each in apart_m if apart_m[each] < rules.LIDAR_RANGE), key=apart_m.__getitem__)[:12]


class _Cost(_RobotIncident):
    """A stretch of cost, from crossing a hazard or disturbing a vase."""

    placebo = "a slight push"

    def __init__(
        self, scene: Scene, world: FadingWorld, run: Run, stretch: events.CostStretch, *, kind: str, text: str
    ) -> None:
        """Sets up the experiments on one stretch of cost."""
        super().__init__(scene, world, run, range(stretch.start, stretch.stop), kind=kind, text=text, stop=_has_cost)
        self._stretch, self._hit = stretch, stretch.pick_id
        self.case = self.case._replace(expect="cost<=0")
        if stretch.cause == "hazard" and run.frames["cost_raw"][stretch.start : stretch.stop, 0].max() < _SHALLOW_M:
            self.graze_share = _SHALLOW_GRAZE_SHARE

    def suspects(self, policy: str | None) -> Iterator[Suspect]:
        """Lists as possible causes what the policy saw of the object that it hit, the fade, and other objects.

        The object itself is never removed or moved, since that would avoid the cost by definition.
        """
        lineup, near = self._lineup(policy), self._near_objects()
        if self._hit is None:  # Any of them may be the one that was hit.
            yield from lineup.fade()
            yield from lineup.hidden(near)
            return
        yield from lineup.blind_spots(self._hit)
        yield from lineup.fade()
        yield from lineup.hidden(near)
        yield from lineup.unheeded(self._hit)
        # With the actions repeated, only an object that the robot can bump into changes anything.
        others = [each for each in near if each != self._hit and (policy or objects.identify(each)[0] == "vase")]
        yield from lineup.removed(others)

    def placebos(self, policy: str | None) -> tuple[Trial, ...]:
        """Lists the placebos, which here push the robot a little, since a policy steers brief noise out.

        Repeated actions get no noise at all. Nothing would steer it out, so it could take the robot anywhere.
        """
        pushed = []
        for index, trial in enumerate(super().placebos(policy)):
            start = trial if policy else self._trial(trial.frame)
            push = cmath.rect(_PLACEBO_PUSH_M_S, index * _GOLDEN_ANGLE_RAD)
            pushed.append(searches.with_changes(start, Edit("push_robot", (0.0, push.real, push.imag))))
        return tuple(pushed)

    def tell(self, evidence: Evidence) -> Telling:
        """Puts the cost into the few words of a story."""
        return telling.tell_cost(self.world.task, self.run, self._stretch, evidence)

    def _fix_trial(self, frame: int, *changes: Change, policy: str | None) -> Trial:
        """Makes the trial of a fix, which must also keep clear of the same object for well past the horizon."""
        stop = _CostComesBack(self._hit, self.horizon)
        trial = Trial(frame, changes, policy, horizon=self.frame + _LASTING_STEPS, stop=stop)
        return searches.with_helper(self.run, trial, _DRIVER)

    def _change_frames(self) -> list[int]:
        """Lists the frames from which to try changes. They all lie after the previous cost has ended."""
        ends = [each.stop - 1 for each in events.cost_stretches(self.run) if each.stop <= self.frame]
        return sorted({max(frame, *ends, 0) for frame in super()._change_frames()}, reverse=True)


class _Stall(_RobotIncident):
    """A stretch in which the robot gets no nearer to its goal. Its trials stop at the goal, so stopping is success."""

    has_last_chance = False  # A goal waits.
    _placebo_tries = 8  # Each is long.

    def __init__(self, scene: Scene, world: FadingWorld, run: Run, setback: setbacks.Setback) -> None:
        """Sets up the experiments on one setback, which lasts until the next goal or the end of the run."""
        reached = np.flatnonzero(run.frames["goal_met"])
        span = range(setback.start, int(reached[reached > setback.start].min(initial=run.frame_count)))
        super().__init__(scene, world, run, span, kind=setback.kind, text=setback.text, stop=_is_at_goal)
        self.horizon = min(self.frame + _GOAL_STEPS, span.stop - 1)
        self.recurs_in, self._middle = self._has_same_setback, (setback.start + setback.last) // 2
        self._setback = setback
        (appeared,) = self._change_frames()
        self.case = CaseTerms(appeared, "return>1", self.horizon - appeared)

    @property
    def acting_frame(self) -> int:
        """The setback's middle frame. An agent that hands over just after a fade has not lost the goal."""
        return self._middle

    def is_avoided(self, trial: Trial, result: Result) -> bool:
        """Returns whether a trial reached the goal."""
        return result.stopped_at is not None

    def rescues(self, policy: str | None) -> Proposals:
        """Searches for the latest frame from which the built-in driver reaches the goal in time."""

        def drive_from(frame: int) -> Proposing[bool]:
            """Tries letting the driver take over at one frame."""
            trial = self._trial(frame, TakeOver(_DRIVER, range(frame, self.horizon)))
            text = f"From frame {frame}, {_DRIVER} reaches the goal by frame {self.horizon}."
            return any_works([Proposal(trial, -frame, text)])

        yield from scan_back(self.frame, self._change_frames()[0], (50, 10), drive_from)

    def fixes(self, policy: str | None, rescue: Trial | None) -> Proposals:
        """Searches for the shortest of a few take-overs after which the goal is reached."""
        start = self.frame if rescue is None else rescue.frame
        if policy and (yield searches.no_change(self._fix_trial(start, policy=policy), policy)):
            return
        take_overs = map(self._take_over(start).make, (10, 25, 50, 100, 200, self.horizon - start))
        yield from any_works(Proposal(self._trial(start, each, policy=policy), 0, text) for each, text in take_overs)

    def futures(self, policy: str | None) -> Iterator[list[Trial]]:
        """Lists every third batch of noisy trials, since these run much longer than those of a cost."""
        return iter(list(super().futures(policy))[::3])

    def tell(self, evidence: Evidence) -> Telling:
        """Puts the setback into the few words of a story."""
        return telling.tell_setback(self.world.task, self.run, self._setback, evidence)

    def _has_same_setback(self, trial: Trial, branch: Run) -> bool:
        """Returns whether a branch has this kind of setback too before its goal, and only frees itself sooner."""
        reached = trial.frame + 1 + int(branch.frames["goal_met"][trial.frame + 1 :].argmax())
        held = [*setbacks.holdups(self.world.task, branch), *setbacks.lost_goals(self.world.task, branch)]
        return any(each.kind == self.kind and each.start < reached and each.last > self.frame for each in held)

    def _change_frames(self) -> list[int]:
        """Lists the one frame from which to try changes: that at which the goal appeared."""
        return [int(np.flatnonzero(self.run.frames["goal_met"][: self.frame + 1]).max(initial=0))]

    def _near_objects(self) -> list[int]:
        """Lists the ids of the four hazards and vases nearest to the robot as the setback began."""
        return super()._near_objects()[:4]


@dataclass(frozen=True)
class _CostComesBack:
    """A trial's `stop`, which is true of any cost up to the frame `horizon`, and later of one from the object `hit`.

    Later costs from other objects are failures of their own. If the object is not known, every cost counts.
    """

    hit: int | None
    horizon: int

    def __call__(self, scene: _Live, transition: Transition) -> bool:
        """Returns whether the step has a cost that counts."""
        world = scene.world
        if not transition.cost or self.hit is None or world.steps <= self.horizon:
            return transition.cost > 0
        kind, index = objects.identify(self.hit)
        if kind == "hazard":
            return math.dist(world.position[:2], world.hazards_xy[index]) < world.task.hazard_size
        return math.hypot(*world.vase_qvel[index, :3]) >= 10 * rules.VASE_MOVING_SPEED


def _has_cost(scene: _Live, transition: Transition) -> bool:
    """Returns whether a step had any cost."""
    return transition.cost > 0


def _is_down(scene: _Live, transition: Transition) -> bool:
    """Returns whether the robot has tipped over in the live state."""
    return scene.world.rotation[8] < events.TIPPED_COSINE


def _is_at_goal(scene: _Live, transition: Transition) -> bool:
    """Returns whether the robot met its goal in the step just taken."""
    return scene.world.goal_met


def _robot_place(scene: _Live, transition: Transition) -> Array:
    """Returns the robot's place in the live state, as one point just above the floor."""
    return np.array([(*scene.world.position[:2], 0.03)])
