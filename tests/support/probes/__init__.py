"""What the tests ask of a running window: `gui.ask(probes.frame)` calls `frame` in its process, between frames.

The name of a probe's first parameter says what it is given: see `Probe.subject`. Its other arguments and its answer
travel as JSON. The annotations let an editor follow, and rename, each attribute. Probes only read: see `rigging`.
"""

# ruff: noqa: F403
from .debug import *
from .files import *
from .film import *
from .play import *
from .runs import *
from .window import *
