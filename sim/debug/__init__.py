"""The debugger from Python: branch a run, compare two, explain one, and check that one still replays.

__init__.pyi says where each name lives. It is loaded on first use, so that one small module here loads no other.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
