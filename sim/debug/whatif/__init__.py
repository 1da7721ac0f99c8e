"""Why a run failed, by experiment: when it was too late, the smallest fix, and the causes."""

from .answers import Answer, Cause, is_evidence
from .asking import answer_in, answering, whatif
from .saved import evidence_in

__all__ = ["Answer", "Cause", "answer_in", "answering", "evidence_in", "is_evidence", "whatif"]
