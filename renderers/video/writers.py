"""Pictures to files. A file appears whole or not at all, and an older one of its name survives any failure."""

import collections
import contextlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from PIL import Image

from ...sim.core.columns import Array
from ...sim.core.drawing.print_sizes import SCREEN_PX_PER_IN
from ...sim.core.errors import InputError, MissingError, unknown
from ...sim.core.system.files import check_replaceable, replacing, write_error
from ...sim.core.system.inputs import check_not_input
from ...sim.core.system.scratch import scratch_for
from ...sim.core.system.stamps import stamp
from .gif import GifColors

Write = Callable[[int, Array], None]  # Takes a frame's number, and its RGB or RGBA picture.

_WAITING_PICTURES = 5
_FRAME_NAME = re.compile(r"frame_\d+\.png")
_REPEATABLE = {"x264-params": "cpu-independent=1"}  # Its AVX-512 code can give other bytes for the same pictures.
_BT709, _LIMITED_RANGE = 1, 1  # FFmpeg's numbers.


@dataclass(frozen=True)
class Format:
    """`options` are the encoder's, by quality. A format with no encoder is a picture, or a folder of them."""

    name: str
    encoder: str = ""
    pixels: str = ""
    fps: float = 30.0
    most_fps: float = 240.0
    options: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    container_options: Mapping[str, str] = field(default_factory=dict)
    encoder_by_quality: Mapping[str, str] = field(default_factory=dict)  # Where that is not `encoder`.

    @property
    def is_vector(self) -> bool:
        return self in (SVG, PDF)

    @property
    def is_still(self) -> bool:
        return self is PNG or self.is_vector

    def size_px(self, asked_px: tuple[int, int]) -> tuple[int, int]:
        """4:2:0 colour needs even sides, so odd ones grow by a pixel."""
        width, height = asked_px
        return (width + width % 2, height + height % 2) if self.pixels == "yuv420p" else asked_px


PNG, SVG, PDF, FOLDER = Format("png"), Format("svg"), Format("pdf"), Format("folder")
MP4 = Format(
    "mp4",
    "libx264",
    "yuv420p",
    options={
        "draft": {"preset": "ultrafast", "crf": "23", **_REPEATABLE},
        "good": {"preset": "veryfast", "crf": "18", **_REPEATABLE},
        "best": {"preset": "slow", "crf": "14", **_REPEATABLE},
    },
    container_options={"movflags": "+faststart"},
)
WEBM = Format(
    "webm",
    "libvpx-vp9",
    "yuv420p",
    options={
        "draft": {"deadline": "realtime", "cpu-used": "8", "crf": "36", "b": "0", "row-mt": "1"},
        "good": {"deadline": "realtime", "cpu-used": "6", "crf": "24", "b": "0", "row-mt": "1"},
        "best": {"deadline": "good", "cpu-used": "2", "crf": "18", "b": "0", "row-mt": "1"},
    },
)
# GIF delays are hundredths of a second, and browsers slow down anything under two.
GIF = Format("gif", "gif", "pal8", fps=25.0, most_fps=50.0, container_options={"loop": "0"})
WEBP = Format(
    "webp",
    "libwebp",
    "bgra",
    fps=25.0,
    most_fps=60.0,
    options={
        "draft": {"quality": "70", "compression_level": "0"},
        "good": {"quality": "90", "compression_level": "2"},
        "best": {"lossless": "1", "quality": "30", "compression_level": "2"},
    },
    container_options={"loop": "0"},
    # It stores only what changes. When lossy it also keeps what changes little, which leaves stains after a fade.
    encoder_by_quality={"best": "libwebp_anim"},
)
FORMATS = {f".{each.name}": each for each in (MP4, WEBM, GIF, WEBP, PNG, SVG, PDF)}


def format_of(path: Path) -> Format:
    if not path.suffix:
        return FOLDER
    if path.suffix.lower() not in FORMATS:
        raise unknown("kind of file", path.suffix, FORMATS, hint="A name with no ending gives a folder of PNGs.")
    return FORMATS[path.suffix.lower()]


def check_output(path: Path) -> None:
    """Refuses, before any work, a path that could not be written at the end."""
    try:
        if format_of(path) is not FOLDER:
            check_replaceable(path)
        elif path.exists() and not (path.is_dir() and all(_FRAME_NAME.fullmatch(each.name) for each in path.iterdir())):
            raise InputError(f"{path} holds something other than frames. Name a new folder, or a file such as out.mp4.")
        if not path.absolute().parent.is_dir():
            raise InputError(f"There is no folder {path.parent}. Make it, or choose another place.")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"{path} is read-only. Choose another name.")
        check_not_input(path)
        with scratch_for(path) as probe:
            probe.touch()
    except OSError as error:
        raise write_error(path, error) from error


@contextlib.contextmanager
def writing(
    path: Path,
    size_px: tuple[int, int],
    fps: float,
    quality: str = "good",
    palette: GifColors | None = None,
    *,
    px_per_in: int = SCREEN_PX_PER_IN,
) -> Iterator[Write]:
    """A thread encodes each picture while the next is drawn. In a video, a picture lasts until the next number."""
    kind = format_of(path)
    with contextlib.ExitStack() as stack:
        if kind is FOLDER:
            write = stack.enter_context(_frame_files(path))
        elif kind is PNG:
            scratch = stack.enter_context(replacing(path))
            yield lambda _, picture: save_png(picture, scratch, px_per_in=px_per_in)
            return
        else:
            scratch = stack.enter_context(replacing(path))
            write = stack.enter_context(_encoding(scratch, kind, size_px, fps, quality, palette))
        yield stack.enter_context(_in_thread(write))


def save_png(picture: Array, path: Path, compression: int = 6, *, px_per_in: int = SCREEN_PX_PER_IN) -> None:
    is_opaque = picture.shape[2] == 3 or picture[..., 3].min() == 255
    image = Image.fromarray(picture).convert("RGB" if is_opaque else "RGBA")
    dpi = None if px_per_in == SCREEN_PX_PER_IN else (px_per_in, px_per_in)  # With it, LaTeX knows the true size.
    image.save(path, "PNG", compress_level=compression, dpi=dpi)
    stamp(path)


@contextlib.contextmanager
def _in_thread(write: Write) -> Iterator[Write]:
    waiting: collections.deque[Future[None]] = collections.deque()
    encoder = ThreadPoolExecutor(1, "encoder")

    def put(index: int, picture: Array) -> None:
        waiting.append(encoder.submit(write, index, picture))
        while waiting and (waiting[0].done() or len(waiting) > _WAITING_PICTURES):
            waiting.popleft().result()

    try:
        yield put
        for each in waiting:
            each.result()
    finally:
        encoder.shutdown(cancel_futures=True)


@contextlib.contextmanager
def _encoding(
    path: Path, kind: Format, size_px: tuple[int, int], fps: float, quality: str, palette: GifColors | None
) -> Iterator[Write]:
    import av
    from av.error import FFmpegError
    from av.video.reformatter import VideoReformatter

    encoder = kind.encoder_by_quality.get(quality, kind.encoder)
    if encoder not in av.codecs_available:
        raise MissingError(f"This build of PyAV has no {encoder} encoder. Install its wheel, or choose another format.")
    rate = Fraction(fps).limit_denominator(1001)
    # Without bitexact, a WebM file gets a random id. The protocol keeps a colon in a name from being read as one.
    options = {"fflags": "+bitexact", **kind.container_options}
    container = av.open(f"file:{path.absolute()}", "w", format=kind.name, container_options=options)
    try:
        stream: Any = container.add_stream(encoder, rate, dict(kind.options.get(quality, {})))
        codec, reformatter = stream.codec_context, VideoReformatter()
        codec.width, codec.height, codec.pix_fmt = *size_px, kind.pixels
        codec.thread_type = "FRAME"  # Slices, the default, cost quality and make the threads wait for each other.
        if is_yuv := kind.pixels == "yuv420p":
            codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
            codec.color_range = _LIMITED_RANGE

        def mux(frame: Any) -> None:
            for packet in stream.encode(frame):
                packet.duration = packet.duration or 1  # Or the last picture would not last.
                container.mux(packet)

        def write(index: int, picture: Array) -> None:
            if palette is not None:
                frame = av.VideoFrame.from_ndarray((palette.indices(picture), palette.argb), "pal8")  # pyright: ignore
            else:
                colors: Any = {"dst_colorspace": "ITU709", "dst_color_range": "MPEG"} if is_yuv else {}
                source = av.VideoFrame.from_numpy_buffer(picture, "rgba" if picture.shape[2] == 4 else "rgb24")
                frame = reformatter.reformat(source, format=kind.pixels, **colors)
            frame.pts, frame.time_base = index, 1 / rate
            mux(frame)

        yield write
        mux(None)
        container.close()
        stamp(path)
    except FFmpegError as error:
        raise OSError(error.errno, error.strerror) from error
    finally:
        with contextlib.suppress(FFmpegError):
            container.close()


@contextlib.contextmanager
def _frame_files(folder: Path) -> Iterator[Write]:
    folder = folder.resolve()
    try:
        with scratch_for(folder) as scratch, scratch_for(folder) as older:
            scratch.mkdir()
            yield lambda index, picture: save_png(picture, scratch / f"frame_{index:06d}.png", compression=2)
            check_output(folder)  # Someone may have put files there meanwhile.
            try:
                if folder.exists():
                    folder.rename(older)
                scratch.rename(folder)
            finally:
                if older.exists() and not folder.exists():
                    older.rename(folder)
    except OSError as error:
        raise write_error(folder, error) from error
