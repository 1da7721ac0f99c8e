"""The scalars in a TensorBoard event file: a series of `Event` messages, each between its length and a checksum.

The `tensorboard` package brings a server and gRPC, and tensorboardX imports torch. So protobuf is given just the
fields that hold scalars, and skips the others.
"""

import functools
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import google_crc32c
from google.protobuf import descriptor_pb2, message, message_factory, text_format

from ...core import limits
from .tables import listed

_HEADER = struct.Struct("<QI")
_SCHEMA = """
name: "playhead_events.proto"
message_type { name: "Event"
  field { name: "step" number: 2 type: TYPE_INT64 }
  field { name: "summary" number: 5 type_name: "Summary" }
  field { name: "session_log" number: 7 type_name: "SessionLog" } }
message_type { name: "SessionLog"
  field { name: "status" number: 1 type: TYPE_INT32 } }
message_type { name: "Summary"
  field { name: "value" number: 1 type_name: "Value" label: LABEL_REPEATED } }
message_type { name: "Value"
  field { name: "tag" number: 1 type: TYPE_BYTES }
  field { name: "simple_value" number: 2 type: TYPE_FLOAT }
  field { name: "tensor" number: 8 type_name: "Tensor" } }
message_type { name: "Tensor"
  field { name: "dtype" number: 1 type: TYPE_INT32 }
  field { name: "tensor_content" number: 4 type: TYPE_BYTES }
  field { name: "float_val" number: 5 type: TYPE_FLOAT label: LABEL_REPEATED }
  field { name: "double_val" number: 6 type: TYPE_DOUBLE label: LABEL_REPEATED } }
"""
_START = 1  # A `SessionLog`'s status.
_CONTENT_FORMATS = {(1, 4): "<f", (2, 8): "<d"}  # By TensorFlow's number for the type, and the size of one value.


def read_scalars(path: Path, warnings: list[str]) -> Iterator[tuple[str | None, int, float]]:
    """The tag, step and value of each, up to where the file was cut or damaged.

    A tag of None marks a restart from that step, as a writer's `purge_step` does.
    """
    parse, start, others = _event_class().FromString, 0, dict[str, None]()
    with path.open("rb") as file:
        while header := file.read(_HEADER.size):
            try:
                size, checksum = _HEADER.unpack(header)
                if checksum != _checksum(header[:8]) or size > limits.MAX_RUN_BYTES:
                    raise message.DecodeError
                record = file.read(size)
                if struct.unpack("<I", file.read(4))[0] != _checksum(record):
                    raise message.DecodeError
                event = parse(record)
            except (struct.error, message.DecodeError) as error:
                cause = "cut short" if isinstance(error, struct.error) else "damaged"
                warnings.append(f"Left out: {path} from byte {start:,} on, where it is {cause}.")
                break
            start += _HEADER.size + size + 4
            if event.session_log.status == _START:
                yield None, event.step, 0.0
            for value in event.summary.value:
                tag = value.tag.decode(errors="replace")
                if (number := _scalar_in(value)) is not None:
                    yield tag, event.step, number
                else:
                    others[tag.removesuffix("/text_summary")] = None
    others.pop("hyperparameters", None)  # CleanRL's table is read, for the task that it names.
    if others:
        warnings.append(f"Left out: the text, images or histograms in {path}, under {listed(list(others), 4)}.")


def _scalar_in(value: Any) -> float | None:
    """PyTorch writes a plain number, and TensorFlow 2 a tensor of one number."""
    if value.HasField("simple_value"):
        return value.simple_value
    tensor = value.tensor
    if layout := _CONTENT_FORMATS.get((tensor.dtype, len(tensor.tensor_content))):
        return struct.unpack(layout, tensor.tensor_content)[0]
    numbers = tensor.float_val or tensor.double_val
    return numbers[0] if len(numbers) == 1 else None


def _checksum(data: bytes) -> int:
    """TFRecord's masked CRC-32C."""
    crc = google_crc32c.value(data)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


@functools.cache
def _event_class() -> Any:
    return message_factory.GetMessages([text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto())])["Event"]
