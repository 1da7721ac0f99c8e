"""Which bodies touch in a run, and when."""

from collections.abc import Sequence

from .. import registry
from ..core.abilities import Contact, ListsContacts
from ..core.run import Run


def finding_contacts(runs: Sequence[Run]) -> list[list[Contact]]:
    """Lists the contacts of each run. A run whose scene reports none has an empty list."""
    found = []
    for run in runs:
        scene = registry.build(run.spec)
        found.append(scene.contacts(run) if isinstance(scene, ListsContacts) else [])
    return found
