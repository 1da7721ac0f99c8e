"""The experiments on one failure of any scene, which need only the action space and the test of that failure."""

import sys
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ...core.columns import Array
from ...core.experiments import CaseTerms, Incident, Suspect
from ...core.run import Run
from ...core.scene import Scene
from ...core.telling import Evidence, ShowsFailures, Telling
from ...core.text.plurals import counted
from ...core.trials import ActionOverride, Change, Proposal, Proposals, Proposing, Result, TakeOver, Trial
from ...policies.loading import default_agent
from ..controls import Controls
from . import searches, telling
from .causes import Alteration, hidden_parts
from .failures import NO_FAILURE, RunFailure, clear_steps, recorded_steps
from .plans import PlanSearch, describe_plan, is_held, without_blank_end

_MOST_FURTHER_STEPS = 2000  # An episode may never end, so a branch is cut off this long after the run's end.
_AVOIDS_IT = "avoids it."
_RESCUE_STEPS = 40  # A rescue must go without the failure until this long after it began.
_LASTING = 3  # A fix for a passing failure must hold for this many clear stretches.
_HOLD_STEPS = (2, 8, 30)
_MOST_HOLDS = 12
_FIX_STEP_BUDGET = 8000
_PLACEBO_TRIES = 16
_LEAST_SHARE_OF_REWARD = 0.75  # A change that stalls the robot keeps it out of trouble, and explains nothing.
_FUTURES_NOISE = 0.25
_FUTURES_LEADS = (0.05, 0.25, 0.5, 1.0)  # As shares of the steps in which the failure builds up.


class GeneralIncident(Incident):
    """One failure of any scene. Trials change the actions, hide parts of the observation, or alter the model."""

    def __init__(
        self,
        scene: Scene,
        run: Run,
        failure: RunFailure,
        *,
        controls: Controls,
        earliest_step: int = 0,
        model_alterations: Callable[[], Sequence[Alteration]] = tuple,
    ) -> None:
        """Sets the experiments up. None starts before `earliest_step`, such as the end of an earlier failure."""
        self._scene, self._run, self._failure, self._controls = scene, run, failure, controls
        self._earliest_step, self._model_alterations = earliest_step, model_alterations
        self._failed_step, self._clear_steps = failure.steps.start, clear_steps(scene, run)
        self._frames_per_step = max(run.last_frame / len(run.steps), 1)
        # A shortfall, such as a goal never reached, may go back to any step, and only the episode's end can show it.
        self._is_shortfall = failure.total_holds is not None or (failure.is_ending and run.outcome == "truncated")
        helper = default_agent(run.spec)
        self._helper = None if helper == "random" else helper

        self.kind, self.text = failure.kind, failure.text
        self.frame = int(run.end_frames[self._failed_step])
        self.span = range(self.frame, int(run.end_frames[failure.steps[-1]]) + 1)
        self.is_fatal = failure.is_ending and not self._is_shortfall
        self.frame_limit = run.last_frame + round(_MOST_FURTHER_STEPS * self._frames_per_step)
        self._rescue_horizon = self.frame + round(_RESCUE_STEPS * self._frames_per_step)
        if self._is_shortfall:
            self._rescue_horizon = self.frame_limit
        self.noise = controls.describe_noise(_FUTURES_NOISE)
        self.case = self._case()

    def is_avoided(self, trial: Trial, result: Result) -> bool:
        """Returns whether a trial reached its horizon or the episode's end, and was free of the failure."""
        has_run_out_of_actions = result.outcome == "unfinished" and result.last_frame < (trial.horizon or 0)
        if result.stopped_at is not None or has_run_out_of_actions:
            return False
        if self._failure.total_holds is not None:
            return self._failure.total_holds(self._run.step_at(trial.frame), result)
        return result.outcome != "unfinished" or not self._is_shortfall

    def rescues(self, policy: str | None) -> Proposals:
        """Searches ever further back from the failure for actions that get past it, then narrows that frame down."""
        too_late, lead = self._failed_step + 1, 1
        while True:
            step = max(self._failed_step + 1 - lead, self._earliest_step)
            plan = yield from self._rescue_from(step, policy)
            if plan is not None:
                break
            if step == self._earliest_step:
                return
            # A shortfall's tries all last to the episode's end, so it can afford fewer frames.
            too_late, lead = step, 2 * lead if self._is_shortfall or lead < 8 else lead * 3 // 2
        # A search that fails proves nothing, so this finds the latest frame that worked, and not the latest there is.
        while too_late - step > max((self._failed_step - step) // 10, 1):
            middle = (step + too_late) // 2
            later_plan = yield from self._rescue_from(middle, policy, hints=[plan, plan[middle - step :]])
            if later_plan is None:
                too_late = middle
            else:
                step, plan = middle, later_plan

    def fixes(self, policy: str | None, rescue: Trial | None) -> Proposals:
        """Searches for the smallest change of actions after which the failure does not come back.

        A fix for a failure that ended the episode must last to the episode's end, since less would only put it off.
        """
        if self.is_fatal and policy is None and self._helper is None:
            return
        horizon = self.frame_limit if self.is_fatal else self._horizon(_LASTING)

        def make_trial(frame: int, *changes: Change) -> Trial:
            """Makes the trial that judges some changes as a fix."""
            return self._trial(frame, *changes, policy=policy, horizon=horizon)

        latest = self._step_before(1.0) if rescue is None else self._run.step_at(rescue.frame)
        steps = (max(latest - round(share * self._clear_steps), self._earliest_step) for share in (0, 0.15, 0.5))
        frames = [self._run.start_frame(step) for step in dict.fromkeys(steps)]
        if policy and (yield searches.no_change(make_trial(frames[-1]), policy)):
            return
        kinds = self._rescue_as_fix(rescue)
        if self._helper not in (None, policy):
            kinds += yield from self._take_over_as_fix(frames, make_trial)
        kinds += self._holds(frames)
        best, _ = yield from searches.shrink_fixes(kinds, make_trial, step_budget=_FIX_STEP_BUDGET)
        if best is not None and best.result.steps < best.steps:  # Its text must not count steps never taken.
            yield from searches.shrink_fixes([best.fix._replace(most_steps=best.result.steps)], make_trial)

    def placebos(self, policy: str | None) -> tuple[Trial, ...]:
        """Lists trials that start at various frames before the failure, each with only some brief noise."""
        if self.is_fatal and policy is None:
            return ()
        steps = np.linspace(self._step_before(3.0), self._step_before(1.5), _PLACEBO_TRIES).astype(int).tolist()
        frames = map(self._run.start_frame, steps)
        return searches.placebos_of([self._trial(frame, policy=policy, horizon=self._horizon(2)) for frame in frames])

    def suspects(self, policy: str | None) -> Iterator[Suspect]:
        """Lists each hidden part of the observation and each change of the model, to be tested against a placebo."""
        placebos = self.placebos(policy)
        if not placebos:
            return
        frame, horizon = placebos[0].frame, placebos[0].horizon
        finding = "it does not happen" if self._is_shortfall else f"it has not happened by frame {horizon}"
        hidden = hidden_parts(self._scene, self._run) if policy else []
        for each in [*hidden, *self._model_alterations()]:
            yield Suspect(
                kind=each.kind,
                subject=each.subject,
                text=f"With {each.words} from frame {frame}, {finding}",
                trial=self._trial(frame, each.change, policy=policy, horizon=horizon),
                placebo_test=searches.against_placebos(placebos, each.change),
                pick_id=each.pick_id,
                is_about_policy=each in hidden,
                holds=self._is_avoided_without_stalling,
                unless=(each.kind,),
            )

    def futures(self, policy: str | None) -> Iterator[list[Trial]]:
        """Lists a batch of trials with noisy actions for each of a few frames before the failure."""
        if self.is_fatal and policy is None:
            return
        reach = self._failed_step - self._earliest_step if self._is_shortfall else 1.5 * self._clear_steps
        steps = {max(self._failed_step - round(share * reach), self._earliest_step) for share in _FUTURES_LEADS}
        for step in sorted(steps, reverse=True):
            trial = self._trial(self._run.start_frame(step), policy=policy, horizon=self._rescue_horizon)
            yield searches.noisy_futures(trial, _FUTURES_NOISE)

    def rescue_by(self, future: Trial) -> str:
        """Describes as a rescue a noisy future that got past the failure."""
        return f"From frame {future.frame}, some noise on the actions {_AVOIDS_IT}"

    def with_ending(self, claim: str, branch: Run) -> str:
        """Completes a claim by how its branch ends. One that fails later on is said only to put the failure off."""
        assert self._failure.stop is not None
        if not branch.is_finished:
            return f"{claim} The episode is still going at frame {branch.last_frame}, where the branch ends."
        if self._failure.stop(self._scene, next(recorded_steps(branch, len(branch.steps) - 1))):
            return f"{claim.removesuffix(_AVOIDS_IT)}puts it off until frame {branch.last_frame}."
        return f"{claim} The episode then ends well, at frame {branch.last_frame}."

    def describe_no_fix(self, policy: str | None, tries: int, latest_stop: int | None) -> str:
        """Says that no fix was found, and for how long the best try put the failure off."""
        if not tries:
            return "No fix was tried: the run's actions end at the failure, so an agent must play on."
        text = super().describe_no_fix(policy, tries, latest_stop)
        if latest_stop is not None and latest_stop > self.frame and not self._is_shortfall:
            text += f" The best of them fails at frame {latest_stop}."
        return text

    def describe_no_suspects(self, policy: str | None) -> str:
        """Says why no cause was tested: there was no policy to play on, or nothing in the scene to change."""
        if self.is_fatal and policy is None:
            return "None was tried: the run's actions end at the failure, so an agent must play on."
        return "None was tried: there is no model to change, and no input that could be hidden from a policy."

    def tell(self, evidence: Evidence) -> Telling:
        """Puts the failure, and what its experiments found, into the few words of a story."""
        after_frames = round(self._clear_steps * self._frames_per_step)
        branches = [*evidence.remedies, *(cause.run for cause in evidence.causes)]
        is_policy_blamed = any(cause.is_about_policy for cause in evidence.causes)
        hidden = hidden_parts(self._scene, self._run) if is_policy_blamed else []
        guide = self._scene if isinstance(self._scene, ShowsFailures) else None
        failure = guide.failure_beat(self._run, self.kind, self.frame) if guide else None
        return telling.tell(
            failure or super().tell(evidence).failure,
            evidence,
            run=self._run,
            after_frames=self._run.last_frame if self._is_shortfall else after_frames,
            alterations=[*hidden, *self._model_alterations()],
            ends_badly=[branch for branch in branches if self._ends_alike(branch)],
            guide=guide,
            kind=self.kind,
        )

    def _ends_alike(self, branch: Run) -> bool:
        """Returns whether a branch of a fatal failure has ended, and in that same way."""
        if not (self.is_fatal and branch.is_finished and self._failure.stop):
            return False
        return bool(self._failure.stop(self._scene, next(recorded_steps(branch, len(branch.steps) - 1))))

    def _case(self) -> CaseTerms:
        """Makes the terms of a case that starts some way before the failure, and lasts until it is well past."""
        if self._is_shortfall:
            return CaseTerms(self._run.start_frame(self._earliest_step), self._failure.expect)
        step = self._step_before(1.5)
        if self.is_fatal and self._failure.expect != NO_FAILURE:  # An outcome shows only at the episode's end.
            return CaseTerms(self._run.start_frame(step), self._failure.expect)
        steps = self._failed_step - step + 2 * self._clear_steps
        return CaseTerms(self._run.start_frame(step), self._failure.expect, steps)

    def _trial(self, frame: int, *changes: Change, policy: str | None, horizon: int | None) -> Trial:
        """Makes a trial that stops if the failure comes. Any helper plays on where the run's actions run out."""
        failure = self._failure
        trial = Trial(
            frame, changes, policy, horizon, stop=failure.stop, watch=failure.watch, needs_frames=failure.needs_frames
        )
        return trial if self._helper is None else searches.with_helper(self._run, trial, self._helper)

    def _horizon(self, clear_times: int) -> int | None:
        """Returns the frame that lies some times the clear stretch after the failure, or for a shortfall the limit."""
        if self._is_shortfall:
            return self.frame_limit
        return self.frame + round(clear_times * self._clear_steps * self._frames_per_step)

    def _step_before(self, clear_times: float) -> int:
        """Returns the step that lies some times the clear stretch before the failure, or for a shortfall the first."""
        if self._is_shortfall:
            return self._earliest_step
        return max(self._failed_step - round(clear_times * self._clear_steps), self._earliest_step)

    def _rescue_from(self, step: int, policy: str | None, hints: Sequence[Array] = ()) -> Proposing[Array | None]:
        """Searches from one step for a rescue. Returns its plan, which is empty for a take-over, or None."""
        frame, horizon, controls = self._run.start_frame(step), self._rescue_horizon, self._controls

        def propose(plan: Array) -> Proposal:
            """Makes the proposal that forces a plan's actions."""
            forced = without_blank_end(plan)
            override = ActionOverride(forced.reshape(len(forced), *controls.shape))
            text = f"From frame {frame}, {describe_plan(controls, plan)} {_AVOIDS_IT}"
            return Proposal(self._trial(frame, override, policy=policy, horizon=horizon), -frame, text)

        if self._helper not in (None, policy):
            take_over = TakeOver(self._helper or "", range(step, sys.maxsize))
            text = f"From frame {frame}, letting {self._helper} play {_AVOIDS_IT}"
            if (yield Proposal(self._trial(frame, take_over, policy=policy, horizon=horizon), -frame, text)):
                return np.empty((0, len(controls)))
        search = PlanSearch(
            controls,
            self._blank_plan(step, policy),
            lead_steps=self._failed_step + 1 - step,
            reach_steps=None if self._is_shortfall else self._clear_steps,
            propose=propose,
            score=self._nearness,
            seed=step,
        )
        return (yield from search.find([hint for hint in hints if len(hint)]))

    def _blank_plan(self, step: int, policy: str | None) -> Array:
        """Makes the plan from a step that forces nothing, but for neutral actions where nobody else would act."""
        recorded = len(self._run.steps) - step
        length = self._failed_step + 1 - step + _RESCUE_STEPS
        if self._is_shortfall:
            length = recorded if self._run.outcome == "truncated" else recorded + self._clear_steps
        plan = np.full((length, len(self._controls)), np.nan)
        if policy is None and self._helper is None:
            plan[recorded:] = self._controls.neutral()
        return plan

    def _nearness(self, result: Result) -> tuple[float, float]:
        """Ranks a try that still failed: by how long it lasted, if that matters, and then by reward less cost."""
        return 0 if self._failure.stop is None else result.steps, result.reward - result.cost

    def _rescue_as_fix(self, rescue: Trial | None) -> list[searches.Stretchable]:
        """Lists the one kind of fix that takes a rescue's first forced actions, or nothing if it forces none."""
        overrides = [each for each in rescue.changes if isinstance(each, ActionOverride)] if rescue else []
        if rescue is None or not overrides or not len(overrides[0].actions):
            return []
        frame, actions = rescue.frame, overrides[0].actions
        plan = actions.reshape(len(actions), -1)
        if is_held(plan):
            return [searches.holding(self._run, self._controls, plan[0], frame=frame, most_steps=len(plan))]

        def make(steps: int) -> tuple[Change, str]:
            """Returns the change that forces the rescue's first actions, and the sentence for it."""
            text = f"Take other actions, found by search, for {counted(steps, 'step')} from frame {frame}."
            return ActionOverride(actions[:steps]), text

        # A step counts as half a range for each control that it forces.
        size_per_step = float((~np.isnan(plan)).sum(axis=1).mean())
        return [searches.Stretchable(frame, len(plan), size_per_step, make)]

    def _take_over_as_fix(
        self, frames: Sequence[int], make_trial: Callable[[int, Change], Trial]
    ) -> Proposing[list[searches.Stretchable]]:
        """Tries letting the helper play on from each of some frames. Lists the first that works as a fix to shorten."""
        for frame in frames:
            fix = searches.taking_over(self._run, self._helper or "", frame=frame, most_steps=sys.maxsize // 2)
            change, _ = fix.make(fix.most_steps)
            tried = yield Proposal(make_trial(frame, change), np.inf, f"Let {self._helper} play from frame {frame}.")
            if tried:
                return [fix._replace(most_steps=tried.result.steps)]
        return []

    def _holds(self, frames: Sequence[int]) -> list[searches.Stretchable]:
        """Lists the kinds of fix that hold one control at one value from one of some frames, the briefest first."""
        actions = list(self._controls.single_changes())
        rng, found = np.random.default_rng(0), []
        for most_steps in _HOLD_STEPS:
            for frame in frames:
                for index in sorted(rng.permutation(len(actions))[:_MOST_HOLDS]):
                    hold = searches.holding(
                        self._run, self._controls, actions[index], frame=frame, most_steps=most_steps
                    )
                    found.append(hold)
        return found

    def _is_avoided_without_stalling(self, trial: Trial, result: Result) -> bool:
        """Returns whether a trial avoided the failure, and earned most of what the run did over the same frames."""
        first = self._run.step_at(trial.frame)
        earned = float(self._run.rewards[first : first + result.steps].sum())
        has_stalled = earned > 0 and result.reward < _LEAST_SHARE_OF_REWARD * earned and not self._is_shortfall
        return self.is_avoided(trial, result) and not has_stalled
