"""Playhead's simulators. Importing this registers their Gymnasium ids, and loads no GL, video or ONNX code."""

from ._environments import register_environments

register_environments()
