"""ONNX files as policies."""
