"""`playhead eval` for PHYRE's four setups."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from ...core import registry
from ...core.address import check_number, check_option_names
from ...core.errors import InputError
from ...core.learning import Curve, EvalRequest
from ...core.progress import Progress, Work
from ...core.run import Run
from ...jobs.cluster import Mapper, open_mapper
from ..actions import place
from ..folds import MAX_ATTEMPTS, auccess, success_curve
from ..judge import ending
from ..scene import PhyreScene
from ..simulation import MAX_STEPS, SOLVED
from ..specs import NAME, spec_of
from ..task import Task
from . import LEARNERS
from .attempts import Guest, Played, play_random, play_ranker, play_search
from .rankers import Ranker, candidates
from .setups import SHARED_OPTIONS, action_count, is_within, scored_tasks, split_of
from .trained import Trained, available

SEARCH_LABEL = "searches with the simulator"
_GUEST_ACTIONS = 10_000
_STRIDE = 60

_Play = Callable[[Mapper], Iterator[Played]]


def evaluate(request: EvalRequest) -> Work[Curve]:
    check_option_names(request.options, (*SHARED_OPTIONS, "stride"))
    return evaluate_on(scored_tasks(request.setup, request.fold, request.options), request)


def evaluate_on(tasks: Sequence[Task], request: EvalRequest) -> Work[Curve]:
    """Each partial result holds one task's attempts, without frames, up to its first solution."""
    play, agent_facts = _prepare(tasks, request)
    solved_at: list[int | None] = []
    with open_mapper(request.scheduler) as mapper:
        for task, played in zip(tasks, play(mapper), strict=True):
            solved_at.append(played.solved_at)
            runs = _runs(task, played, request, agent_facts.get("label"))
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


def _prepare(tasks: Sequence[Task], request: EvalRequest) -> tuple[_Play, dict[str, Any]]:
    """How the agent plays, and what a reader of its score must know about it."""
    name, options, tier = request.agent, request.options, tasks[0].tier
    if name == "random":
        return lambda mapper: play_random(request.seed, tasks, mapper), {"actions_ranked": None}
    if name == "best":
        actions = candidates(tier, action_count(options))
        return lambda mapper: play_search(actions, tasks, mapper), {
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
        actions = candidates(tier, action_count(options, _GUEST_ACTIONS))
        stride = check_number("The option stride", options.get("stride", _STRIDE), 0, MAX_STEPS, whole=True)
        guest = Guest(name, PhyreScene(spec_of(tasks[0])), actions, request.seed, stride)
        return lambda mapper: guest.play(tasks, mapper), {"actions_ranked": len(actions) if guest.ranks else None}
    return lambda mapper: play_ranker(ranker, tasks, mapper), {"actions_ranked": len(ranker.actions), **facts}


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


def _runs(task: Task, played: Played, request: EvalRequest, label: str | None) -> list[Run]:
    spec, runs = spec_of(task), []
    for index, (action, status) in enumerate(zip(played.actions, played.statuses, strict=True)):
        is_solved = status == SOLVED
        end_frame = ending(task, place(task, action).balls)[1] if is_solved else MAX_STEPS
        outcome = "solved" if is_solved else "unsolved"
        run = Run(spec, request.seed, request.agent, outcome=outcome, info={"attempt": index + 1})
        run.steps.append({"action": action, "reward": float(is_solved), "cost": 0.0, "end_frame": end_frame})
        run.labels = (label,) if label else ()
        if played.extras and not index:
            run.extras[0] = played.extras
        runs.append(run)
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
