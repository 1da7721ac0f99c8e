"""All that decides how an agent plays a scene, as hashes. A cluster's workers must have what the user has."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import registry
from ..core.address import SceneSpec
from ..core.system.named_files import digests_by_name, files_in_code, files_in_options, files_of_code
from .host import PolicySpec, open_policy
from .loading import AGENT_FILE_SUFFIXES, split_agent


@dataclass(frozen=True)
class PlayFiles:
    """The files of an agent, and those of a scene's code. It is what `open_mapper` takes as `Copies`.

    Attributes:
        policy: Anything that `open_policy` takes. An object is sent to the workers, and has no files.
    """

    policy: PolicySpec | Any
    spec: SceneSpec

    @property
    def remedy(self) -> str:
        """What to do about a copy that differs."""
        if self._checkpoint is not None:
            return "Copy yours to every worker, with the files that lie around it."
        return "Copy yours to every worker. If your code only writes that file, end its name in .log."

    def digests(self) -> Iterator[tuple[str, object]]:
        """Yields each thing as a message names it, with its hash on this machine. A missing file is left out."""
        has_code = registry.simulator(self.spec.simulator).code_of(self.spec)
        environment = self.spec.address.partition("/")[2] if has_code else ""
        files = [file for name in (environment, self._name) for file in (*files_of_code(name), *files_in_code(name))]
        checkpoint = self._checkpoint
        files += files_in_options(self._name) if checkpoint is None else [checkpoint]
        yield from digests_by_name(files).items()
        if checkpoint is not None:
            # Which of the files around it count is known only once it is open, and one may be missing unnoticed.
            with open_policy(self.policy, registry.build(self.spec)) as agent:
                for kind, digest in agent.companion_digests().items():
                    yield f"the {kind} of {checkpoint.name}", digest

    @property
    def _name(self) -> str:
        """The policy's name, or "" for an object."""
        if isinstance(self.policy, PolicySpec):
            return self.policy.name
        return str(self.policy) if isinstance(self.policy, str | Path) else ""

    @property
    def _checkpoint(self) -> Path | None:
        """The policy's file, if it is one that this machine has."""
        path = Path(os.path.expanduser(split_agent(self._name)[0]))  # noqa: PTH111 (it never raises)
        return path if path.suffix.lower() in AGENT_FILE_SUFFIXES and registry.is_file(str(path)) else None
