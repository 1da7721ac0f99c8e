"""Safety-Gymnasium's Fading tasks (Ji et al. 2023). Importing this loads no physics."""

from .world.layout import Layout
from .wrappers import SixValueStep

__all__ = ["Layout", "SixValueStep"]
