"""The options with which an experiment makes another library's checkpoint play otherwise."""

from pathlib import Path
from typing import Any

from ...core.address import join_options
from ...debug.workers import SharedPolicy
from ...policies.host import PolicySpec
from ...policies.loading import AGENT_FILE_SUFFIXES, split_agent


def for_any_task(policy: SharedPolicy) -> SharedPolicy | None:
    """Returns a checkpoint as one that plays scenes other than that of its training, or None for any other policy."""
    return with_option(policy, "task", "any")


def checkpoint_name(policy: SharedPolicy) -> str | None:
    """Returns the policy's name if it is another library's checkpoint, which takes options. Otherwise None."""
    given = policy.policy
    name = given.name if isinstance(given, PolicySpec) else given
    if not isinstance(name, str | Path):
        return None
    suffix = Path(split_agent(str(name))[0]).suffix.lower()
    return str(name) if suffix in AGENT_FILE_SUFFIXES and suffix != ".npz" else None


def with_option(policy: SharedPolicy, key: str, value: Any) -> SharedPolicy | None:
    """Returns a checkpoint with one option set, or None for any other policy."""
    name = checkpoint_name(policy)
    if name is None:
        return None
    target, options = split_agent(name)
    timeout_s = policy.policy.timeout_s if isinstance(policy.policy, PolicySpec) else 0
    return SharedPolicy(PolicySpec(join_options(target, options | {key: value}), timeout_s))
