"""Why a run failed, by experiment: when it was too late, the smallest fix, and the causes."""

from .answers import Answer, Cause, is_evidence
from .asking import answering, whatif

__all__ = ["Answer", "Cause", "answering", "is_evidence", "whatif"]
