from .branching import branch, start_branch
from .comparing import describe_difference, first_difference
from .findings import explain, explaining
from .verifying import Verification, verify

__all__ = [
    "Verification",
    "branch",
    "describe_difference",
    "explain",
    "explaining",
    "first_difference",
    "start_branch",
    "verify",
]
