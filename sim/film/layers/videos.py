"""Reading a video file a frame at a time, as a player would show it."""

import collections
import contextlib
import errno
import functools
import math
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core.errors import InputError
from ..page import Pixels
from .files import FileVersion, find_file
from .hdr import HLG, PQ, WIDE_PRIMARIES, gamut_mapping, tone_mapping

MOST_SIDE_PX = 8192
LONGEST_H = 24

# FFmpeg goes by a file's content, and some kinds, such as playlists, name further files or addresses to open.
_SELF_CONTAINED = {"format_whitelist": "mov,matroska,avi,ogg,gif", "protocol_whitelist": "none"}
_VARIABLE_FPS = 30.0
_MOST_FPS = 240
_NEAR_S = 2.0  # Up to this far ahead, decoding on is quicker than seeking.
_ROUNDING_S = 0.002  # Matroska keeps times in whole milliseconds.
_MOST_DECODERS, _MOST_DECODERS_OF_A_FILE = 12, 3
_BT709, _UNSTATED_COLORS = 1, 2  # FFmpeg's numbers.
_EXACTLY = 0x42002  # FFmpeg's flags bilinear, full_chroma_int and accurate_rnd. Its quick way is two levels too dark.
_TALLEST_SD_PX = 576
_UNKNOWN_AVI_LENGTH = 2**30  # What FFmpeg writes for the number of frames, if it cannot go back to the header.

_decoders: list["_Decoder"] = []  # The one that was used last is last.


def open_video(name: str) -> "Video":
    """Opens a video, and looks at its two ends. Raises `InputError` if it cannot be filmed."""
    return _opened(find_file(name, "video"))


@functools.lru_cache(maxsize=256)
def _opened(file: FileVersion) -> "Video":
    return Video(file)


class Video:
    """The facts of a video file, and its picture at any time. It holds no frames.

    Attributes:
        size_px: As it is shown: upright, and with square pixels.
        fps: Its own rate, or 30 if that varies. Its frames are counted at this rate.
    """

    def __init__(self, file: FileVersion) -> None:
        self.file = file
        with _explaining(file), contextlib.closing(_Decoder(file)) as decoder:
            self.size_px: tuple[int, int] = decoder.pixels_at(0.0).image.size
            self.has_sound = decoder.has_sound
            self.fps = decoder.steady_fps or _VARIABLE_FPS
            duration_s = decoder.find_end_s()
        if duration_s > LONGEST_H * 3600:
            raise InputError(f"{file.path} lasts over {LONGEST_H} hours. Cut out the part that you need.")
        self.frame_count = max(math.ceil((duration_s - _ROUNDING_S) * self.fps), 1)

    def pixels_at(self, time_s: float) -> Pixels:
        """The frame that is on show at a time: the last to have begun by then."""
        damage = f"{self.file.path} is damaged near {time_s:.1f} s. Restore it, or trim that part away."
        with _explaining(self.file, damage):
            decoder = _take_decoder(self.file, time_s)
            pixels = decoder.pixels_at(time_s)
        _decoders.append(decoder)
        del _decoders[:-_MOST_DECODERS]
        return pixels


def _take_decoder(file: FileVersion, time_s: float) -> "_Decoder":
    """Takes the best decoder off the list, or opens one. A cross-fade or a grid reads a file in several places."""
    own = [each for each in _decoders if each.file == file]
    near = [each for each in own if each.is_near(time_s)]
    if not near and len(own) < _MOST_DECODERS_OF_A_FILE:
        return _Decoder(file)
    decoder = max(near, key=lambda each: each.shown_s) if near else own[0]
    _decoders.remove(decoder)
    return decoder


@contextlib.contextmanager
def _explaining(file: FileVersion, damage: str = "") -> Iterator[None]:
    """Turns FFmpeg's errors into ours. `damage` is what to say, where more is known than that it cannot be read."""
    from av.error import FFmpegError

    try:
        yield
    except InputError:
        raise
    except FFmpegError as error:
        raise (InputError(damage) if damage else _damage_error(file)) from error
    except OSError as error:
        if error.errno == errno.EINVAL:  # FFmpeg has asked for a place before the file's start.
            raise _damage_error(file) from error
        raise InputError(f"Cannot read the video {file.path}: {error.strerror}. Name another.") from error


def _damage_error(file: FileVersion) -> InputError:
    return InputError(
        f"{file.path} is damaged, unfinished, or no MP4, MOV, WebM, MKV, AVI, Ogg or GIF video. "
        "Restore it, or convert it to MP4."
    )


def _close(container: Any, handle: Any) -> None:
    container.close()
    handle.close()


def _timed_frames(container: Any, stream: Any) -> Iterator[Any]:
    """Decodes frames. An AVI has no times, and FFmpeg's guesses for H.264 and H.265 are in the order of storage."""
    if container.format.name != "avi" or stream.codec_context.name not in ("h264", "hevc"):
        yield from container.decode(stream)
        return
    # The decoder holds back only so many frames. It drops those that follow a seek and need what came before.
    times = collections.deque[int](maxlen=stream.codec_context.reorder_depth + 1)
    for packet in container.demux(stream):
        if packet.pts is not None:
            times.append(packet.pts)
        for frame in packet.decode():
            frame.pts = times.popleft() if times else None
            yield frame


class _Decoder:
    """An open video at one place: the frame on show, and the next. Times count from the first frame."""

    def __init__(self, file: FileVersion) -> None:
        import av
        from av.video.reformatter import VideoReformatter

        self.file = file
        # Before version 19, PyAV refuses a file with a tag that is not UTF-8. Since then, it refuses this option.
        any_tags: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
        with contextlib.ExitStack() as on_failure:
            handle = on_failure.enter_context(file.path.open("rb"))  # FFmpeg could read a name as an address.
            self._container: Any = av.open(handle, "r", container_options=_SELF_CONTAINED, **any_tags)
            on_failure.pop_all()
        self.close = weakref.finalize(self, _close, self._container, handle)
        self.has_sound = bool(self._container.streams.audio)
        self._stream = self._container.streams.best("video")
        if self._stream is None or self._stream.codec_context is None:
            raise InputError(f"{file.path} holds no pictures that FFmpeg can read. Convert it to MP4, or name another.")
        if max(self._stream.codec_context.width, self._stream.codec_context.height) > MOST_SIDE_PX:
            raise InputError(f"{file.path} is over {MOST_SIDE_PX:,} pixels a side. Save a smaller copy.")
        self._stream.codec_context.options = {"max_pixels": str((MOST_SIDE_PX + 64) ** 2)}  # A later frame may grow.
        self._reformatter = VideoReformatter()
        self._start_reading()
        if self._shown is None:
            raise _damage_error(file)
        self._first_pts: int = self._shown.pts

    @property
    def steady_fps(self) -> float | None:
        """Its frames a second, or None if they come at uneven times."""
        usual, mean = self._stream.guessed_rate, self._stream.average_rate
        is_steady = usual and mean and abs(mean / usual - 1) < 0.01 and 1 <= usual <= _MOST_FPS
        return float(usual) if is_steady else None

    @property
    def shown_s(self) -> float:
        return self._time_s(self._shown.pts)

    def is_near(self, time_s: float) -> bool:
        """Whether the frame at a time is on show, or comes soon."""
        is_soon = self._next is None or time_s < self._time_s(self._next.pts) + _NEAR_S
        return self.shown_s <= time_s + _ROUNDING_S and is_soon

    def pixels_at(self, time_s: float) -> Pixels:
        if not self.is_near(time_s):
            self._seek(time_s)
        while self._next is not None and self._time_s(self._next.pts) <= time_s + _ROUNDING_S:
            self._shown, self._next, self._pixels = self._next, next(self._frames, None), None
        self._pixels = self._pixels or self._converted(self._shown)
        return self._pixels

    def find_end_s(self) -> float:
        """When its last frame ends. A header may lack that, or promise more than the file holds.

        It leaves the decoder in no state to go on.
        """
        stream, container = self._stream, self._container
        promised_s = float((stream.duration or 0) * stream.time_base)
        container.seek(self._pts(promised_s or (container.duration or 0) / 10**6), stream=stream)
        ends, is_trimmed = [], False
        for packet in container.demux(stream):
            if packet.pts is not None and packet.size and not packet.is_corrupt:
                ends.append(packet.pts + (packet.duration or 0))
                is_trimmed |= packet.is_discard and packet.pts > self._first_pts
        end_s = self._time_s(max(ends, default=self._first_pts))
        # A fragmented MP4 that starts late gives the time of its end for its duration.
        ends_as_promised = abs(end_s - self._time_s(0) - promised_s) < 1
        if end_s < promised_s - 1 and not ends_as_promised and stream.frames != _UNKNOWN_AVI_LENGTH:
            raise InputError(f"{self.file.path} is cut short: it should last {promised_s:.1f} s. Copy it again.")
        # A file that was trimmed without encoding hides its last frames. Any other may outlast what its header says.
        return min(end_s, promised_s or end_s) if is_trimmed else end_s

    def _seek(self, time_s: float) -> None:
        """Goes to a keyframe at or before a time. FFmpeg may land after it, so it tries further and further back."""
        back_s = 0.0
        while True:
            self._container.seek(self._pts(time_s - back_s), stream=self._stream)
            self._start_reading()
            if self._shown is not None and (self.shown_s <= time_s + _ROUNDING_S or back_s > time_s):
                return
            if back_s > time_s:
                raise _damage_error(self.file)
            back_s = 2 * back_s + 0.5

    def _start_reading(self) -> None:
        self._frames = (frame for frame in _timed_frames(self._container, self._stream) if frame.pts is not None)
        self._shown: Any = next(self._frames, None)
        self._next: Any = next(self._frames, None)
        self._pixels: Pixels | None = None

    def _time_s(self, pts: int) -> float:
        return float((pts - self._first_pts) * self._stream.time_base)

    def _pts(self, time_s: float) -> int:
        return self._first_pts + round(time_s / self._stream.time_base)

    def _converted(self, frame: Any) -> Pixels:
        """A frame in sRGB, upright, with square pixels."""
        from PIL import Image

        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(matrix, np.int32)[:5].tolist()
        has_alpha = frame.format.has_palette or any(part.is_alpha for part in frame.format.components)
        # Players take an unlabelled video to be BT.709 if it is HD. FFmpeg would take BT.601.
        is_unlabelled_hd = frame.colorspace == _UNSTATED_COLORS and frame.height > _TALLEST_SD_PX
        frame = self._reformatter.reformat(
            frame,
            width=min(max(round(frame.width * (self._stream.sample_aspect_ratio or 1)), 1), MOST_SIDE_PX),
            format="rgba" if has_alpha else "rgb24",
            interpolation=_EXACTLY,
            src_colorspace=_BT709 if is_unlabelled_hd else None,
        )
        pixels = frame.to_ndarray()
        if abs(b) > abs(a):  # The matrix takes (x, y) to (a x + c y, b x + d y).
            pixels, a, d = pixels.swapaxes(0, 1), c, b
        image = Image.fromarray(np.ascontiguousarray(pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]))
        curve, primaries = self._stream.codec_context.color_trc, self._stream.codec_context.color_primaries
        if curve in (PQ, HLG):
            return Pixels(image.filter(tone_mapping(curve)))
        return Pixels(image.filter(gamut_mapping(primaries)) if primaries in WIDE_PRIMARIES else image)
