"""The agent contract, users' policies, evaluation and training."""

from .contract import AgentError
from .playing import play

__all__ = ["AgentError", "play"]
