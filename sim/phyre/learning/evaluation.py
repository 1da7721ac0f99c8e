"""`playhead eval` for PHYRE's four setups, and for a series of attempts at one task."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from ... import registry
from ...core.address import check_number, check_option_names, short_agent_name
from ...core.columns import Array, Arrays
from ...core.errors import InputError
from ...core.learning import Curve, EvalRequest
from ...core.learning.puzzles import MAX_ATTEMPTS, auccess, success_curve
from ...core.progress import Progress, Work
from ...core.run import Run, StepBatch, Verdict
from ...jobs.cluster import Mapper, open_mapper
from ...policies.host import PolicySpec, open_policy
from ..agents import LEARNERS
from ..agents.rankers import Ranker, candidates
from ..agents.setups import SHARED_OPTIONS, action_count, is_within, scored_tasks, split_of, update_count
from ..agents.trained import Trained, available, offline_name
from ..analysis import events
from ..scene import PhyreScene
from ..specs import NAME, spec_of, task_of
from ..tasks.folds import SETUPS
from ..world.actions import UNREADABLE_ANSWER, playable_balls
from ..world.attempt import frames_of
from ..world.judge import ending
from ..world.simulation import MAX_STEPS, SOLVED, TOUCH_STEPS
from ..world.task import Task
from .attempts import Allowance, AttemptPlan, OwnAgent, carry_out, plan_random, plan_ranker, plan_search
from .table import Attempts, judge_attempts

SEARCH_LABEL = "searches with the simulator"
_OWN_AGENT_ACTIONS = 10_000
_STRIDE = 60

_Play = Callable[[Mapper], Iterator[AttemptPlan]]


def evaluate(request: EvalRequest) -> Work[Curve]:
    own_options = ("stride", "timeout", "details", "attempts", "count_invalid")
    if request.setup not in SETUPS:
        check_option_names(request.options, (*own_options, "actions"))
        return evaluate_on([task_of(registry.resolve(request.setup))], request, is_hosted=True)
    check_option_names(request.options, (*SHARED_OPTIONS, *own_options, "updates"))
    return evaluate_on(scored_tasks(request.setup, request.fold, request.options), request, is_hosted=True)


def evaluate_on(tasks: Sequence[Task], request: EvalRequest, *, is_hosted: bool = False) -> Work[Curve]:
    """Each partial result holds one task's attempts, without frames, up to its first solution.

    If `is_hosted`, a user's agent plays in a process of its own.
    """
    has_details, allowance = _switch(request, "details", default=True), _allowance(request)
    is_auccess = allowance == Allowance() and request.setup in SETUPS
    key, score = ("auccess", auccess) if is_auccess else ("success", _success)
    solved_at: list[int | None] = []
    with contextlib.ExitStack() as stack:
        play, agent_facts = _prepare(tasks, request, allowance, stack, is_hosted)
        mapper = stack.enter_context(open_mapper(request.scheduler))
        for plan, runs in carry_out(play(mapper), functools.partial(_runs, has_details), mapper):
            for index, run in enumerate(runs):
                run.seed, run.agent = request.seed, request.agent
                run.labels += (agent_facts["label"],) if "label" in agent_facts else ()
                run.labels += tuple(agent_facts.get("labels", ()))
                if extras := plan.extras[index] if has_details or not index else _texts(plan.extras[index]):
                    run.extras[0] = extras
            solved_at.append(len(runs) if runs and runs[-1].outcome == "solved" else None)
            text = f"{'AUCCESS' if is_auccess else 'Success'} so far {score(solved_at):.1f}"
            yield Progress(len(solved_at), len(tasks), text, runs)
    shares = success_curve(solved_at)[: allowance.attempts + 1]
    facts = {
        "setup": request.setup,
        "fold": request.fold,
        "split": split_of(request.options),
        "agent": request.agent,
        key: score(solved_at),
        **({} if is_auccess else {**allowance._asdict(), "is_auccess": False}),
        "tasks": len(tasks),
        "solved": sum(attempt is not None for attempt in solved_at),
        "engine": tasks[0].engine,
        **agent_facts,
        "groups": _templates(tasks, solved_at, key, score),
    }
    title = f"{short_agent_name(request.agent)} on {request.setup}"
    if request.setup in SETUPS:
        title += f", fold {request.fold}"
    title += f" ({facts['label']})" if "label" in facts else ""
    attempts = tuple(float(attempt) for attempt in range(1, allowance.attempts + 1))
    return Curve(title, "attempts", "tasks solved (%)", attempts, tuple((100 * shares[1:]).tolist()), facts)


def _switch(request: EvalRequest, name: str, *, default: bool) -> bool:
    if not isinstance(value := request.options.get(name, default), bool):
        raise InputError(f"The option {name} is {value!r}. It must be true or false.")
    return value


def _allowance(request: EvalRequest) -> Allowance:
    attempts = check_number("--attempts", request.options.get("attempts", MAX_ATTEMPTS), 1, MAX_ATTEMPTS, whole=True)
    return Allowance(attempts, _switch(request, "count_invalid", default=False))


def _success(solved_at: Sequence[int | None]) -> float:
    """The tasks solved at any attempt, in percent."""
    return 100 * float(success_curve(solved_at)[-1])


def _texts(extras: Arrays) -> dict[str, Array]:
    """Words are kept even without details, since they may have been costly."""
    return {name: value for name, value in extras.items() if value.dtype.kind == "U"}


def _prepare(
    tasks: Sequence[Task], request: EvalRequest, allowance: Allowance, stack: contextlib.ExitStack, is_hosted: bool
) -> tuple[_Play, dict[str, Any]]:
    """How the agent plays, and what a reader of its score must know about it."""
    name, options, tier = request.agent, request.options, tasks[0].tier
    count = allowance.attempts
    is_trained = name in LEARNERS or (name.lower().endswith(".npz") and registry.is_file(str(Path(name).expanduser())))
    trained = _unseen(tasks, request) if is_trained and request.setup in SETUPS else None
    learner = trained.learner if trained and name not in LEARNERS else name
    if (updates := update_count(options)) is not None:
        if not trained or name == "dqn" or offline_name(learner) != "dqn":
            raise InputError(f"The option updates is for dqn-o or a DQN's file, not {name}. Leave it out.")
        learner, trained = "dqn-o", replace(trained, updates=updates)
    if name == "random":
        return lambda mapper: plan_random(request.seed, tasks, count), {"actions_ranked": None}
    if name == "best":
        actions = candidates(tier, action_count(options))
        return lambda mapper: plan_search(actions, tasks, mapper), {
            "actions_ranked": len(actions),
            "label": SEARCH_LABEL,
        }
    if name == "rand":
        ranker, facts = Ranker(tier, action_count(options)), {}
    elif trained:
        ranker = trained.ranker(learner, tasks[0], options.get("actions"), request.seed)
        facts = {"weights": str(trained.path)} | ({"updates": trained.updates} if learner == "dqn-o" else {})
    else:
        actions = candidates(tier, action_count(options, _OWN_AGENT_ACTIONS))
        stride = check_number("The option stride", options.get("stride", _STRIDE), 0, MAX_STEPS, whole=True)
        policy = PolicySpec.with_options(name, options) if is_hosted else name
        agent = stack.enter_context(open_policy(policy, PhyreScene(spec_of(tasks[0]))))
        if agent.seen and is_trained:
            raise InputError(f"{agent.seen} Score it on a task that it has not seen.")
        # A baseline takes its seed as the place in its ranking, and a series of attempts starts at the top.
        own = OwnAgent(agent, actions, 0 if is_trained else request.seed, stride, allowance)
        facts = {"labels": list(agent.labels)} if agent.labels else {}
        return lambda mapper: own.plans(tasks), {"actions_ranked": len(actions) if agent.ranks else None, **facts}
    return lambda mapper: plan_ranker(ranker, tasks, mapper, count), {"actions_ranked": len(ranker.actions), **facts}


def _unseen(tasks: Sequence[Task], request: EvalRequest) -> Trained:
    """The weights that the request names, if they were trained on none of the tasks."""
    name, setup, fold = request.agent, request.setup, request.fold
    reason = f"No {name} has been trained for {setup}, fold {fold}."
    for trained in available(name, setup, fold) if name in LEARNERS else [Trained.read(Path(name).expanduser())]:
        if not (seen := trained.seen_among(tasks, by_template=not is_within(setup))):
            return trained
        reason, name = trained.refusal(seen), name if name in LEARNERS else trained.learner
    split = " --set split=dev" if split_of(request.options) == "dev" else ""
    raise InputError(
        f"{reason} Train one for this score: `playhead train {setup} --agent {name} --fold {fold}{split}`."
    )


def _runs(has_details: bool, attempts: Attempts) -> list[Run]:
    """Makes the attempts until one solves. A kind of failure needs every frame, which takes longer than a verdict."""
    task, spec, runs = attempts.task, spec_of(attempts.task), []
    for index, action in enumerate(attempts.actions):
        run = Run(spec, info={"attempt": index + 1})
        run.extend(StepBatch(action[None], [0.0], [0.0], "unsolved", end_frames=[MAX_STEPS]))
        runs.append(run)
        balls = playable_balls(task, action)
        if balls is None:
            run.set_verdict(Verdict("invalid", reward=0.0, end_frame=0))
            if np.isnan(action).all():
                run.add_label(UNREADABLE_ANSWER)
            continue
        if has_details:
            failure = events.failure(task, run)
            run.set_failures([failure] if failure else [])
            is_solved = frames_of(task, run)["touch_steps"][-1] == TOUCH_STEPS
        else:
            is_solved = judge_attempts(Attempts(task, action[None], attempts.known[index : index + 1]))[0] == SOLVED
        if is_solved:
            run.set_verdict(Verdict("solved", reward=1.0, end_frame=ending(task, balls).steps))
            break
    return runs


def _templates(
    tasks: Sequence[Task], solved_at: Sequence[int | None], key: str, score: Callable[..., float]
) -> list[dict[str, Any]]:
    groups = []
    for template, pairs in groupby(zip(tasks, solved_at, strict=True), lambda pair: pair[0].template):
        results = {task.id: attempt for task, attempt in pairs}
        unsolved = [f"{NAME}/{task_id}" for task_id, attempt in results.items() if attempt is None]
        totals = {
            key: score(list(results.values())),
            "tasks": len(results),
            "solved": len(results) - len(unsolved),
        }
        by_task = [score([attempt]) for attempt in results.values()]
        groups.append({"family": f"{NAME}/{template}", **totals, "unsolved": unsolved, "by_task": by_task})
    return groups
