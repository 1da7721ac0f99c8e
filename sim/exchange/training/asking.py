"""What is said to the user of a training whose files do not settle its scene."""

from ... import registry
from ...core.errors import InputError
from ...core.system.desktop import shell_word
from ...policies.provenance.task import TrainedOn


class SceneNeededError(InputError):
    """The user must say on which scene the training in `folder` was trained. A front end may ask."""

    def __init__(self, folder: str, task: TrainedOn) -> None:
        super().__init__(folder, task)
        self.folder, self.task = folder, task

    @property
    def reason(self) -> str:
        if self.task.doubt:
            return f"{self.folder} {self.task.doubt}."
        if self.task.problem:
            return f"{self.folder} was trained on {self.task.problem}."
        return f"{self.folder} names no scene."

    @property
    def example(self) -> str:
        """An address of the form that it needs, with capitals for what is unknown."""
        if not self.task.env_id or not registry.is_env_id(self.task.env_id):
            return "ADDRESS"
        if address := registry.hosted_address_of(self.task.env_id):
            return f"{address},KEYWORD=VALUE"
        return f"gym/MODULE:{self.task.env_id}"

    def __str__(self) -> str:
        first, *others = map(shell_word, self.task.choices or [self.example])
        command = f"`playhead eval {shell_word(self.folder)} --scene {first}`"
        alternatives = "".join(f", or --scene {each}" for each in others)
        return (
            f"{self.reason} Give the scene that it was trained on once, and it is remembered: {command}{alternatives}."
        )


def assumption(task: TrainedOn) -> str:
    """What had to be assumed of a training's scene, in words that follow the folder's name, or "" if nothing."""
    if not task.model_option or task.doubt:
        return ""
    return (
        f"names only {task.env_id}, and its files record no keywords such as {task.model_option}, so Gymnasium's own "
        "model is assumed"
    )
