"""Which bodies touch in a run, and when."""

from collections.abc import Sequence

from .. import registry
from ..core.abilities import Contact, ListsContacts
from ..core.run import Run


def finding_contacts(runs: Sequence[Run]) -> list[list[Contact]]:
    scenes = ((registry.build(run.spec), run) for run in runs)
    return [scene.contacts(run) if isinstance(scene, ListsContacts) else [] for scene, run in scenes]
