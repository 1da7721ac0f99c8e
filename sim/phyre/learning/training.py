"""`playhead train` for PHYRE: the table of outcomes first, and then the learner."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.address import check_number, check_option_names
from ...core.columns import Array, Arrays
from ...core.errors import InputError, unknown
from ...core.learning import TrainRequest
from ...core.progress import Work
from ...learning.training import Training
from ...policies.trained import write_agent
from ..agents import LEARNERS
from ..agents.learners import RULES, Lessons, Rule, prepare
from ..agents.network import Adam, Weights, new_weights, pack, unpack
from ..agents.rankers import candidates
from ..agents.setups import SHARED_OPTIONS, action_count, is_within, training_tasks
from ..agents.trained import FILE_NAME, Trained, offline_name
from ..specs import NAME
from ..world.simulation import INVALID, SOLVED
from ..world.task import Task
from .table import outcome_table

_WIDTH = 64
_WARM_UP_STEPS = 50
_STEPS_PER_POINT = 25


def train(request: TrainRequest) -> Work[Path]:
    if request.learner not in LEARNERS:
        raise unknown("learner", request.learner, LEARNERS)
    check_option_names(request.options, (*SHARED_OPTIONS, "steps", "width", "start"))
    return train_on(training_tasks(request.target, request.fold, request.options), request)


def train_on(tasks: Sequence[Task], request: TrainRequest) -> Work[Path]:
    """The budget is for learning alone. It starts when the table is complete."""
    name, count = offline_name(request.learner), action_count(request.options)
    width = check_number("The option width", request.options.get("width", _WIDTH), 4, 1024, whole=True)
    rule = RULES.get(name)
    if rule and request.minutes is None:
        request = replace(request, options={"steps": rule.steps, **request.options})
    Training(request, minutes=1)  # A bad budget or a foreign checkpoint should not wait for the table.
    start = _read_start(request) if "start" in request.options else None
    table = yield from outcome_table(tasks, count, request.scheduler)
    if not (table == SOLVED).any():
        raise InputError(f"None of {count} actions solves a training task. Ask for more, with --set actions=N.")
    seen = {task.id for task in tasks}.union(start.task_ids if start else ())
    meta: dict[str, object] = {"trained_on": sorted(seen), "table_actions": count}
    if rule is None:
        training = Training(request, minutes=1, x_name="tasks", y_name="solving share")
        meta["templates"] = templates = sorted({task.template for task in tasks}) if is_within(request.target) else []
        arrays = _count_outcomes(training, tasks, table, templates)
    else:
        usable = np.flatnonzero((table != INVALID).any(axis=1)).tolist()
        lessons = yield from prepare([tasks[row] for row in usable], candidates(tasks[0].tier, count), table[usable])
        training = Training(request, minutes=1, y_name=rule.y_name)
        sizes = lessons.scenes.shape[-1], lessons.balls.shape[-1], width
        weights = unpack(start.arrays) if start else new_weights(*sizes, np.random.default_rng(request.seed))
        arrays = yield from _fit(training, rule, lessons, weights)
    path = request.folder / FILE_NAME
    write_agent(path, NAME, {**training.facts(), **meta}, arrays)
    yield training.progress()
    return path


def _read_start(request: TrainRequest) -> Trained:
    """A trained network to go on from. It may be of the other tier."""
    start = Trained.read(Path(str(request.options["start"])).expanduser())
    if not {offline_name(start.learner), offline_name(request.learner)} <= RULES.keys():
        raise InputError("MEM has no network. Leave out the option start, or name a network's file.")
    start.ranker(start.learner, training_tasks(start.setup, 0, {"tasks": 1})[0])  # Checks its arrays.
    return start


def _count_outcomes(training: Training, tasks: Sequence[Task], table: Array, templates: list[str]) -> Arrays:
    """MEM. Its curve is the share of the tasks so far that its best action solves."""
    if not training.is_resumed:
        for training.steps, best in enumerate(np.cumsum(table == SOLVED, axis=0, dtype=np.int16).max(axis=1), 1):
            training.log(best / training.steps)
        training.save({})
    groups = [table[[task.template == name for task in tasks]] for name in templates] or [table]
    solved = np.array([(group == SOLVED).sum(axis=0) for group in groups], np.uint16)
    valid = np.array([(group != INVALID).sum(axis=0) for group in groups], np.uint16)
    return {"solved": solved, "valid": valid}


def _fit(training: Training, rule: Rule, lessons: Lessons, weights: Weights) -> Work[Arrays]:
    seed = training.request.seed
    adam = Adam(weights)
    if training.is_resumed:
        for name, array in (weights | adam.moments).items():
            if np.shape(training.arrays.get(name, [])) != array.shape:
                raise InputError(f"The checkpoint in {training.request.folder} is damaged. Delete it to start afresh.")
            array[...] = training.arrays[name]
    values = []
    while not training.is_over:
        rate = (
            rule.rate * min(1, (training.steps + 1) / _WARM_UP_STEPS) * (1 + math.cos(math.pi * training.fraction)) / 2
        )
        # A generator for each step makes a resumed run the same as an unbroken one.
        values.append(rule.step(adam, lessons, np.random.default_rng([seed, training.steps]), rate))
        training.steps += 1
        if training.steps % _STEPS_PER_POINT == 0 or training.is_over:
            training.log(float(np.mean(values)))
            values.clear()
            if training.is_save_due:
                training.save(weights | adam.moments)
            try:
                yield training.progress()
            except GeneratorExit:
                training.save(weights | adam.moments)
                raise
    training.save(weights | adam.moments)
    return pack(weights)
