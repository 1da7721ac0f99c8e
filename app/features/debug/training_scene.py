"""Asking on which scene a training folder was trained, where its files cannot tell."""

import functools
from collections.abc import Callable

from ....sim import registry
from ....sim.core.address import short_scene_name
from ....sim.core.learning import no_checkpoints_error
from ....sim.core.system.writes import Write
from ....sim.exchange.training.asking import SceneNeededError
from ....sim.exchange.training.folder import Training
from ...operations.trained_scenes import remember_folders_scene
from ...plugin import Context
from ...state.trainings import OpenTraining
from ...ui.dialogs import Question

_TITLE = "What was it trained on?"


def once_scene_is_known(ctx: Context, opened: OpenTraining, then: Callable[[], object]) -> None:
    """Calls `then`, but first asks for the folder's scene if its own environment must play and is in doubt."""
    if opened.training.task.is_hosted and not opened.training.address:
        ask_for_scene(ctx, opened, then)
    else:
        then()


def ask_for_scene(ctx: Context, opened: OpenTraining, then: Callable[[], object] = lambda: None) -> None:
    """Offers the scenes that a folder may have been trained on. The answer is remembered, and `then` is called."""
    task, need = opened.training.task, SceneNeededError("This folder", opened.training.task)

    def take(training: Training) -> None:
        opened.training, opened.uses_open_scene = training, None
        ctx.later(then)

    def accept(address: str) -> None:
        if not opened.training.checkpoints:
            raise no_checkpoints_error(opened.folder)
        remember = Write(functools.partial(remember_folders_scene, opened.folder, opened.training, address), take)
        registry.trust_typed(address)
        ctx.bench.preparations.describe(
            registry.resolve(address), lambda _: ctx.bench.saves.write(remember), slot=opened.folder
        )

    def compose() -> None:
        ctx.run("environment.compose", _TITLE, task.address or need.example, accept)

    if not task.choices:
        compose()
        return
    answers: dict[str, Callable[[], object] | None] = {}
    for address in task.choices:
        short = short_scene_name(address, task.choices)
        answers[address if short in answers else short] = functools.partial(accept, address)
    text = f"{need.reason} Your answer is remembered."
    question = Question(_TITLE, text, answers | {"Another…": compose, "Cancel": None})
    question.width_px = 600.0
    ctx.ask(question)
