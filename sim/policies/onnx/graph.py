"""Reading an ONNX file without trusting it, and finding things in its graph."""

import contextlib
import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
from onnx import external_data_helper, inliner

from ...core.errors import InputError
from ...core.system.files import read_error
from ...core.system.inputs import note_input

MAX_MODEL_BYTES = 2**30  # With its external data.

RANDOM_OPERATORS = (
    "Multinomial",
    "RandomNormal",
    "RandomNormalLike",
    "RandomUniform",
    "RandomUniformLike",
    "Bernoulli",
)

# These move, copy, cast or clip the numbers of their first input, so numbers within -1..1 stay there.
_CARRIERS = {
    "Reshape",
    "Squeeze",
    "Unsqueeze",
    "Flatten",
    "Transpose",
    "Identity",
    "Dropout",
    "Cast",
    "CastLike",
    "Clip",
}
_CARRIERS |= {
    "Expand",
    "Tile",
    "Slice",
    "Split",
    "Gather",
    "GatherND",
    "GatherElements",
    "SplitToSequence",
    "SequenceAt",
}


def read_model(path: Path) -> onnx.ModelProto:
    """The model, with its external data read in. That data must lie in the model's folder."""
    try:
        _check_size(path, path.stat().st_size)
        data = path.read_bytes()
    except OSError as error:
        raise read_error(path, error) from error
    try:
        model = onnx.load_model_from_string(data)
        tensors = list(_parts(model, onnx.TensorProto))
    except Exception as error:  # Protobuf's errors depend on which of its back ends is installed.
        raise InputError(f"{path} is not an ONNX model, or is damaged. Export it again.") from error
    if not model.graph.node or not model.graph.output:
        raise InputError(f"{path} holds no ONNX graph. Export it again.")
    total_bytes = len(data)
    for tensor in tensors:
        if external_data_helper.uses_external_data(tensor):
            total_bytes += _read_external(tensor, path, total_bytes)
    with contextlib.suppress(Exception):  # If it is damaged, onnxruntime will say how.
        return inliner.inline_local_functions(model) if model.functions else model
    return model


def digest_of_tensors(model: onnx.ModelProto) -> str:
    """A hash of the weights that `read_model` has read, from the model's file or from beside it."""
    digest = hashlib.sha256()
    for tensor in _parts(model, onnx.TensorProto):
        digest.update(tensor.raw_data)
    return digest.hexdigest()


def _check_size(path: Path, size_bytes: int) -> None:
    if size_bytes > MAX_MODEL_BYTES:
        raise InputError(f"{path} is over {MAX_MODEL_BYTES >> 20} MB. Load it in your own module:callable instead.")


def _parts(message: Any, kind: type) -> Iterator[Any]:
    """Every tensor or node, wherever it is: attributes, subgraphs, functions. Also checks that names are text."""
    if isinstance(message, kind):
        yield message
    if isinstance(message, onnx.TensorProto):
        return
    for field, value in message.ListFields():
        if field.type == field.TYPE_STRING and not all(isinstance(text, str) for text in value):
            raise UnicodeError(field.name)  # Protobuf hands back bytes where a name is not UTF-8.
        if field.message_type is not None:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _parts(part, kind)


def _read_external(tensor: onnx.TensorProto, model_path: Path, bytes_so_far: int) -> int:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    location, folder = entries.get("location", ""), model_path.parent.resolve()
    try:
        path = (folder / location).resolve()
        if not path.is_relative_to(folder):
            raise InputError(
                f"{model_path} keeps external data outside its folder, at {location!r}. "
                "Export it as one file, or with its data beside it."
            )
        note_input(path)
        offset = int(entries.get("offset", 0))
        left = path.stat().st_size - offset
        length = int(entries.get("length", left))
        if not path.is_file() or offset < 0 or not 0 <= length <= left:
            raise ValueError(location)
        _check_size(model_path, bytes_so_far + length)
        with path.open("rb") as file:
            file.seek(offset)
            tensor.raw_data = file.read(length)
    except InputError:
        raise
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{model_path} needs its external data {location!r}. Copy that, whole, beside it.") from error
    tensor.data_location = onnx.TensorProto.DEFAULT
    del tensor.external_data[:]
    return length


def upstream(graph: onnx.GraphProto, tensor: str, stop_at: str = "") -> list[onnx.NodeProto]:
    """The nodes that a tensor is computed from, first inputs first, not looking past operators of type `stop_at`."""
    producers = {output: node for node in graph.node for output in node.output}
    found, pending = [], [tensor]
    while pending:
        node = producers.pop(pending.pop(), None)
        if node is not None:
            found.append(node)
            if node.op_type != stop_at:
                pending.extend(reversed(node.input))
    return found


def is_squashed(graph: onnx.GraphProto, tensor: str) -> bool:
    """Whether every number in a tensor comes from a Tanh, with no arithmetic after it."""
    producers = {output: node for node in _parts(graph, onnx.NodeProto) for output in node.output}
    pending = [tensor]
    for name in pending:
        node = producers.get(name, onnx.NodeProto())
        if node.op_type in _CARRIERS:
            sources = node.input[:1]
        elif node.op_type == "Concat":
            sources = node.input
        elif node.op_type == "If":  # torch exports `squeeze` so, where a dimension is free.
            sources = [branch.g.output[list(node.output).index(name)].name for branch in node.attribute]
        elif node.op_type == "Tanh":
            continue
        else:
            return False
        pending += [source for source in sources if source not in pending]
    return True


def may_never_end(path: Path) -> bool:
    """Loop is the one operator whose work has no bound."""
    return any(node.op_type == "Loop" for node in _parts(read_model(path), onnx.NodeProto))


def seed_random_nodes(graph: onnx.GraphProto, seed: int) -> None:
    for index, node in enumerate(graph.node):
        if node.op_type in RANDOM_OPERATORS:
            kept = [attribute for attribute in node.attribute if attribute.name != "seed"]
            del node.attribute[:]
            # The attribute is a float32, which holds whole numbers up to 2**24.
            node.attribute.extend([*kept, onnx.helper.make_attribute("seed", float((seed * 7919 + index) % 2**24))])
