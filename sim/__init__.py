"""Playhead from Python; docs/python.md lists what is public, and __init__.pyi says where each name lives.

Importing this registers the Gymnasium ids, and loads no GL, video or ONNX code.
"""

import lazy_loader

from ._environments import register_environments

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register_environments()
