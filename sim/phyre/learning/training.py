"""`playhead train` for PHYRE: the table of outcomes first, and then the learner."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.address import check_number, check_option_names
from ...core.columns import Array, Arrays
from ...core.errors import InputError, unknown
from ...core.learning import TrainRequest
from ...core.progress import Work
from ...learning.training import TrainingSession
from ...policies.trained import write_agent
from ..agents import LEARNERS
from ..agents.learners import RULES, Lessons, Outcomes, Rule, prepare
from ..agents.network import Adam, Weights, new_weights, pack, unpack, widened, with_scene_width
from ..agents.proposals import remember
from ..agents.rankers import candidates
from ..agents.setups import SHARED_OPTIONS, action_count, is_within, training_tasks, update_count
from ..agents.sight import Sight
from ..agents.trained import FILE_NAME, Trained, offline_name
from ..specs import NAME
from ..world.raster import observe
from ..world.simulation import INVALID, SOLVED
from ..world.task import Task
from .practice import Experience, practise
from .table import outcome_table

_WIDTH = 64
_WARM_UP_STEPS = 50
_STEPS_PER_POINT = 25
_PRACTICE_RATE = 2e-3
_PRACTICE_ROUNDS = 5


def train(request: TrainRequest) -> Work[Path]:
    if request.learner not in LEARNERS:
        raise unknown("learner", request.learner, LEARNERS)
    check_option_names(request.options, (*SHARED_OPTIONS, "steps", "width", "start", "practice", "updates"))
    return train_on(training_tasks(request.target, request.fold, request.options), request)


def train_on(tasks: Sequence[Task], request: TrainRequest) -> Work[Path]:
    """The budget starts when the table is complete. Practice counts towards `--minutes`."""
    rule, round_steps = RULES.get(offline_name(request.learner)), _round_steps(request)
    if update_count(request.options) is not None and offline_name(request.learner) != "dqn":
        raise InputError(f"The option updates is for dqn and dqn-o, not {request.learner}. Leave it out.")
    if rule and request.minutes is None:
        request = replace(request, options={"steps": _PRACTICE_ROUNDS * round_steps or rule.steps, **request.options})
    training = TrainingSession(
        request, minutes=1, y_name="loss"
    )  # A bad budget or checkpoint should not wait for the table.
    start = _read_start(request) if "start" in request.options else None
    weights = _first_weights(tasks[0], request, start)
    seen = {task.id for task in tasks}.union(start.task_ids if start else ())
    meta: dict[str, object] = {"trained_on": sorted(seen)}
    if round_steps and "actions" not in request.options:
        arrays = yield from _fit_by_practice(training, tasks, [], weights, round_steps)
    else:
        meta["table_actions"] = count = action_count(request.options)
        table = yield from outcome_table(tasks, count, request.scheduler)
        if not (table == SOLVED).any():
            raise InputError(f"None of {count} actions solves a training task. Ask for more, with --set actions=N.")
        if rule is None:
            training = TrainingSession(request, minutes=1, x_name="tasks", y_name="solving share")
            templates = sorted({task.template for task in tasks}) if is_within(request.target) else []
            meta["templates"], arrays = templates, _count_outcomes(training, tasks, table, templates)
        else:
            usable, actions = np.flatnonzero((table != INVALID).any(axis=1)).tolist(), candidates(tasks[0].tier, count)
            tasks, rows = [tasks[at] for at in usable], [Outcomes(actions, table[at]) for at in usable]
            if round_steps:
                training = TrainingSession(request, minutes=1, y_name=rule.y_name)
                arrays = yield from _fit_by_practice(training, tasks, rows, weights, round_steps)
            else:
                lessons = yield from prepare(tasks, rows)
                training = TrainingSession(request, minutes=1, y_name=rule.y_name)
                yield from _fit(training, rule, lessons, _resumed(training, weights), lambda: training.fraction, {})
                arrays = pack(weights)
    if round_steps:
        meta["templates"] = sorted({task.template for task in tasks})
    path = request.folder / FILE_NAME
    write_agent(path, NAME, {**training.facts(), **meta}, arrays)
    yield training.progress()
    return path


def _round_steps(request: TrainRequest) -> int:
    """The gradient steps after each round of practice, or 0 if there is none."""
    if "practice" not in request.options:
        return 0
    if offline_name(request.learner) != "dqn":
        raise InputError("Only dqn can practise. Use --agent dqn, or leave out the option practice.")
    return check_number("The option practice", request.options["practice"], 1, 10**9, whole=True)


def _first_weights(example: Task, request: TrainRequest, start: Trained | None) -> Weights:
    known, rng = unpack(start.arrays) if start else {}, np.random.default_rng(request.seed)
    width = request.options.get("width", len(known["fusion"]) if known else _WIDTH)
    width = check_number("The option width", width, 4, 1024, whole=True)
    if known:
        return widened(known, width, rng) if width > len(known["fusion"]) else known
    sight = Sight(observe(example))
    return new_weights(sight.scene().shape[-1], sight.balls(candidates(example.tier, 1))[0].shape[-1], width, rng)


def _read_start(request: TrainRequest) -> Trained:
    """A trained network to go on from. It may be of the other tier."""
    start = Trained.read(Path(str(request.options["start"])).expanduser())
    if not {offline_name(start.learner), offline_name(request.learner)} <= RULES.keys():
        raise InputError("MEM has no network. Leave out the option start, or name a network's file.")
    start.ranker(start.learner, training_tasks(start.setup, 0, {"tasks": 1})[0])  # Checks its arrays.
    return start


def _count_outcomes(training: TrainingSession, tasks: Sequence[Task], table: Array, templates: list[str]) -> Arrays:
    """MEM. Its curve is the share of the tasks so far that its best action solves."""
    if not training.is_resumed:
        for training.steps, best in enumerate(np.cumsum(table == SOLVED, axis=0, dtype=np.int16).max(axis=1), 1):
            training.log(best / training.steps)
        training.save({})
    groups = [table[[task.template == name for task in tasks]] for name in templates] or [table]
    solved = np.array([(group == SOLVED).sum(axis=0) for group in groups], np.uint16)
    valid = np.array([(group != INVALID).sum(axis=0) for group in groups], np.uint16)
    return {"solved": solved, "valid": valid}


def _damaged(training: TrainingSession) -> InputError:
    return InputError(f"The checkpoint in {training.request.folder} is damaged. Delete it to start afresh.")


def _resumed(training: TrainingSession, weights: Weights) -> Adam:
    if training.is_resumed:  # In checkpoints of 1.0.0, the scene code did not grow with the width.
        weights.update(with_scene_width(weights, len(np.atleast_1d(training.arrays.get("film", ())))))
    adam = Adam(weights)
    if training.is_resumed:
        for name, array in (weights | adam.moments).items():
            if np.shape(training.arrays.get(name, [])) != array.shape:
                raise _damaged(training)
            array[...] = training.arrays[name]
    return adam


def _fit_by_practice(
    training: TrainingSession, tasks: Sequence[Task], table: Sequence[Outcomes], weights: Weights, round_steps: int
) -> Work[Arrays]:
    """With a table, the first round learns from that alone.

    The rate falls to 0 within each round, so a run that is given more rounds is the same as one that had them.
    """
    request, rule = training.request, replace(RULES["dqn"], rate=_PRACTICE_RATE)
    adam, experience, rounds = _resumed(training, weights), Experience.none(tasks[0].balls), 0
    if training.is_resumed:
        try:
            experience, rounds = (
                Experience(*map(training.arrays.__getitem__, Experience._fields)),
                int(training.arrays["rounds"]),
            )
        except KeyError as error:
            raise _damaged(training) from error
    while not training.is_over:
        if training.steps == rounds * round_steps:
            if rounds or not table:
                seed = request.seed, rounds
                experience = yield from practise(tasks, weights, experience, table, seed, request.scheduler)
            if not table and SOLVED not in experience.statuses:
                raise InputError("Practice solved no training task. Go on from a trained network: --set start=FILE.")
            rounds += 1
        kept = {**experience._asdict(), "rounds": np.array(rounds)}
        training.save(weights | adam.moments | kept)
        rng = np.random.default_rng([request.seed, rounds])
        lessons = yield from prepare(tasks, experience.before(table, rng) if table else experience.outcomes(len(tasks)))
        yield from _fit(
            training, rule, lessons, adam, lambda done=rounds - 1: training.steps / round_steps - done, kept
        )
    return {**pack(weights), **remember(experience.solutions(tasks, table))}


def _fit(
    training: TrainingSession, rule: Rule, lessons: Lessons, adam: Adam, fraction: Callable[[], float], kept: Arrays
) -> Work[None]:
    """Steps at a falling rate, until `fraction` reaches 1 or the budget is spent. Checkpoints also hold `kept`."""
    seed, values = training.request.seed, []

    def is_over() -> bool:
        return training.is_over or fraction() >= 1

    def save() -> None:
        training.save({**adam.weights, **adam.moments, **kept})

    while not is_over():
        rate = rule.rate * min(1, (training.steps + 1) / _WARM_UP_STEPS) * (1 + math.cos(math.pi * fraction())) / 2
        # A generator for each step makes a resumed run the same as an unbroken one.
        values.append(rule.step(adam, lessons, np.random.default_rng([seed, training.steps]), rate))
        training.steps += 1
        if training.steps % _STEPS_PER_POINT == 0 or is_over():
            training.log(float(np.mean(values)))
            values.clear()
            if training.is_save_due:
                save()
            try:
                yield training.progress()
            except GeneratorExit:
                save()
                raise
    save()
