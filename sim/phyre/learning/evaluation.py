"""`playhead eval` for PHYRE's four setups."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from ... import registry
from ...core.address import check_number, check_option_names
from ...core.errors import InputError
from ...core.learning import Curve, EvalRequest
from ...core.progress import Progress, Work
from ...core.run import Run, StepBatch
from ...jobs.cluster import Mapper, open_mapper
from ...policies.host import PolicySpec, open_policy
from ..agents import LEARNERS
from ..agents.rankers import Ranker, candidates
from ..agents.setups import SHARED_OPTIONS, action_count, is_within, scored_tasks, split_of
from ..agents.trained import Trained, available
from ..analysis import events
from ..scene import PhyreScene
from ..specs import NAME, spec_of
from ..tasks.folds import MAX_ATTEMPTS, auccess, success_curve
from ..world.actions import place
from ..world.attempt import frames_of
from ..world.judge import ending
from ..world.simulation import MAX_STEPS, SOLVED, TOUCH_STEPS
from ..world.task import Task
from .attempts import OwnAgent, Plan, carry_out, plan_random, plan_ranker, plan_search
from .table import Attempts, judge_attempts

SEARCH_LABEL = "searches with the simulator"
_OWN_AGENT_ACTIONS = 10_000
_STRIDE = 60

_Play = Callable[[Mapper], Iterator[Plan]]


def evaluate(request: EvalRequest) -> Work[Curve]:
    check_option_names(request.options, (*SHARED_OPTIONS, "stride", "timeout", "details"))
    return evaluate_on(scored_tasks(request.setup, request.fold, request.options), request, is_hosted=True)


def evaluate_on(tasks: Sequence[Task], request: EvalRequest, *, is_hosted: bool = False) -> Work[Curve]:
    """Each partial result holds one task's attempts, without frames, up to its first solution.

    If `is_hosted`, a user's agent plays in a process of its own.
    """
    has_details = request.options.get("details", True)
    if not isinstance(has_details, bool):
        raise InputError(f"The option details is {has_details!r}. It must be true or false.")
    solved_at: list[int | None] = []
    with contextlib.ExitStack() as stack:
        play, agent_facts = _prepare(tasks, request, stack, is_hosted)
        mapper = stack.enter_context(open_mapper(request.scheduler))
        for plan, runs in carry_out(play(mapper), functools.partial(_runs, has_details), mapper):
            for index, run in enumerate(runs):
                run.seed, run.agent = request.seed, request.agent
                run.labels = (agent_facts["label"],) if "label" in agent_facts else ()
                if plan.extras[index] and (has_details or not index):
                    run.extras[0] = plan.extras[index]
            solved_at.append(len(runs) if runs and runs[-1].outcome == "solved" else None)
            yield Progress(len(solved_at), len(tasks), f"AUCCESS so far {auccess(solved_at):.1f}", runs)
    shares = success_curve(solved_at)
    facts = {
        "setup": request.setup,
        "fold": request.fold,
        "split": split_of(request.options),
        "agent": request.agent,
        "auccess": auccess(solved_at),
        "tasks": len(tasks),
        "solved": sum(attempt is not None for attempt in solved_at),
        "engine": tasks[0].engine,
        **agent_facts,
        "groups": _templates(tasks, solved_at),
    }
    title = f"{request.agent} on {request.setup}, fold {request.fold}"
    title += f" ({facts['label']})" if "label" in facts else ""
    attempts = tuple(float(attempt) for attempt in range(1, MAX_ATTEMPTS + 1))
    return Curve(title, "attempts", "tasks solved (%)", attempts, tuple((100 * shares[1:]).tolist()), facts)


def _prepare(
    tasks: Sequence[Task], request: EvalRequest, stack: contextlib.ExitStack, is_hosted: bool
) -> tuple[_Play, dict[str, Any]]:
    """How the agent plays, and what a reader of its score must know about it."""
    name, options, tier = request.agent, request.options, tasks[0].tier
    if name == "random":
        return lambda mapper: plan_random(request.seed, tasks), {"actions_ranked": None}
    if name == "best":
        actions = candidates(tier, action_count(options))
        return lambda mapper: plan_search(actions, tasks, mapper), {
            "actions_ranked": len(actions),
            "label": SEARCH_LABEL,
        }
    if name == "rand":
        ranker, facts = Ranker(tier, action_count(options)), {}
    elif name in LEARNERS or (name.lower().endswith(".npz") and registry.is_file(str(Path(name).expanduser()))):
        trained = _unseen(tasks, request)
        learner = name if name in LEARNERS else trained.learner
        ranker = trained.ranker(learner, tasks[0], options.get("actions"), request.seed)
        facts = {"weights": str(trained.path)}
    else:
        actions = candidates(tier, action_count(options, _OWN_AGENT_ACTIONS))
        stride = check_number("The option stride", options.get("stride", _STRIDE), 0, MAX_STEPS, whole=True)
        policy = PolicySpec.with_options(name, options) if is_hosted else name
        agent = stack.enter_context(open_policy(policy, PhyreScene(spec_of(tasks[0]))))
        own = OwnAgent(agent, actions, request.seed, stride)
        return lambda mapper: own.plans(tasks), {"actions_ranked": len(actions) if agent.ranks else None}
    return lambda mapper: plan_ranker(ranker, tasks, mapper), {"actions_ranked": len(ranker.actions), **facts}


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
        if has_details:
            run.failure = events.failure(task, run)
            is_solved = frames_of(task, run)["touch_steps"][-1] == TOUCH_STEPS
        else:
            is_solved = judge_attempts(Attempts(task, action[None], attempts.known[index : index + 1]))[0] == SOLVED
        if is_solved:
            run.outcome, run.rewards[0], run.end_frames[0] = "solved", 1.0, ending(task, place(task, action).balls)[1]
            break
    return runs


def _templates(tasks: Sequence[Task], solved_at: Sequence[int | None]) -> list[dict[str, Any]]:
    groups = []
    for template, pairs in groupby(zip(tasks, solved_at, strict=True), lambda pair: pair[0].template):
        results = {task.id: attempt for task, attempt in pairs}
        unsolved = [f"{NAME}/{task_id}" for task_id, attempt in results.items() if attempt is None]
        score = {
            "auccess": auccess(list(results.values())),
            "tasks": len(results),
            "solved": len(results) - len(unsolved),
        }
        groups.append({"family": f"{NAME}/{template}", **score, "unsolved": unsolved})
    return groups
