import http.server
import os
import random
import struct
import threading
import tracemalloc

import numpy as np
import pytest
from films import decode, number_in, numbered, picture, render, write_video
from PIL import Image
from playhead import sim
from playhead.sim.core.errors import InputError
from playhead.sim.film.layers import hdr, videos
from playhead.sim.film.layers.videos import open_video
from playhead.sim.film.shot import Clip, Note, Origin, Shot, Tile
from playhead.sim.film.shot_file import read_shot, shot_text

HEAD = 'format = "playhead-shot"\nversion = 3\n'


@pytest.fixture
def capture(tmp_path):
    return write_video(tmp_path / "capture.mp4", numbered(40), options={"movflags": "+faststart"})


def test_a_video_is_trimmed_to_the_frame_and_keeps_its_size_and_rate(capture, tmp_path):
    pictures, seconds = decode(render(capture, "--from", 12, "--to", 25, "-o", tmp_path / "cut.mp4"))
    assert [number_in(each) for each in pictures] == list(range(12, 26))
    assert (pictures[0].shape, seconds) == ((48, 64, 3), pytest.approx(1.4))


def test_a_caption_s_band_takes_no_pixel_from_the_video(tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (91, 161, 3), np.uint8)
    video = write_video(tmp_path / "odd.mkv", [noise], codec="ffv1", pixels="bgr0")
    shown = picture(sim.render(video, tmp_path / "still.png", caption="Hello"))
    assert np.array_equal(shown[:91], noise)
    assert shown[91:].max() > 200


@pytest.mark.parametrize("name", ["uneven.mp4", "uneven.mkv"])
def test_uneven_frames_show_at_their_own_times_in_any_order(tmp_path, name):
    generator = random.Random(1)
    times_ms = np.cumsum([0, *(generator.choice([17, 33, 50, 400, 2600]) for _ in range(39))]).tolist()
    video = open_video(str(write_video(tmp_path / name, numbered(40), times_ms)))
    for time_ms in [generator.randrange(times_ms[-1]) for _ in range(60)] + times_ms[::-1]:
        expected = max(number for number, start_ms in enumerate(times_ms) if start_ms <= time_ms + 2)
        assert number_in(video.pixels_at(time_ms / 1000).image) == expected
    assert times_ms[-1] / 1000 <= video.frame_count / video.fps <= times_ms[-1] / 1000 + 3


@pytest.mark.parametrize(
    ("name", "codec"), [("a.webm", "libvpx-vp9"), ("a.avi", "mpeg4"), ("a.avi", "libx264"), ("a.gif", "")]
)
def test_other_kinds_of_video(tmp_path, name, codec):
    if codec:
        write_video(tmp_path / name, numbered(20), codec=codec)
    else:
        first, *others = map(Image.fromarray, numbered(20))
        first.save(tmp_path / name, append_images=others, save_all=True, duration=100)
    video = open_video(str(tmp_path / name))
    assert (video.frame_count, video.fps) == (20, 10)
    assert [number_in(video.pixels_at(time_s).image) for time_s in (1.9, 0.5, 0.0)] == [19, 5, 0]
    assert [number_in(video.pixels_at(number / 10).image) for number in range(20)] == list(range(20))


def test_a_video_lasts_to_its_last_frame_whatever_its_header_says(tmp_path):
    def last_number(path):
        video = open_video(str(path))
        return number_in(video.pixels_at((video.frame_count - 1) / video.fps).image)

    times_ms = np.cumsum([0, *[33, 100, 17, 250, 33] * 5]).tolist()
    assert last_number(write_video(tmp_path / "uneven.mp4", numbered(26), times_ms)) == 25
    fragments = {"movflags": "frag_keyframe+empty_moov+frag_discont+delay_moov"}
    late = write_video(tmp_path / "late.mp4", numbered(20), range(9000, 11000, 100), options=fragments)
    assert last_number(late) == 19
    streamed = write_video(tmp_path / "streamed.avi", numbered(20), codec="mpeg4")
    data = bytearray(streamed.read_bytes())
    struct.pack_into("<I", data, data.index(b"strh") + 40, 2**30)  # As FFmpeg writes it to a pipe.
    streamed.write_bytes(data)
    assert last_number(streamed) == 19
    for shown_count in (7, 11):  # Trimmed without encoding, at a keyframe and between two.
        data = bytearray(write_video(tmp_path / "whole.mp4", numbered(20)).read_bytes())
        (ticks_per_s,) = struct.unpack_from(">I", data, data.index(b"mvhd") + 16)
        struct.pack_into(">I", data, data.index(b"elst") + 12, shown_count * ticks_per_s // 10)
        (trimmed := tmp_path / f"trimmed-{shown_count}.mp4").write_bytes(data)
        assert open_video(str(trimmed)).frame_count == shown_count


def test_a_video_in_display_p3_keeps_its_colours(tmp_path):
    """CSS Color 4 gives sRGB's red in Display P3 as (0.9175, 0.2003, 0.1386)."""
    stored = np.full((48, 64, 3), (234, 51, 35), np.uint8)
    video = open_video(str(write_video(tmp_path / "wide.mov", [stored], primaries=12)))
    assert video.pixels_at(0).image.getpixel((9, 9)) == pytest.approx((255, 0, 0), abs=12)


def test_a_tag_that_is_not_utf_8_does_no_harm(capture):
    assert b"VideoHandler" in capture.read_bytes()
    capture.write_bytes(capture.read_bytes().replace(b"VideoHandler", "VidéoHandler".encode("latin-1")))
    assert open_video(str(capture)).frame_count == 40


def test_a_film_of_a_film_keeps_its_colours(tmp_path):
    Image.new("RGB", (64, 64), colour := (200, 90, 40)).save(flat := tmp_path / "flat.png")
    (tmp_path / "shot.toml").write_text(f'{HEAD}card = true\nhold = 0.1\nlogo = "{flat.name}"\nlogo_size = 1')
    film = sim.render(tmp_path / "shot.toml", tmp_path / "first.mp4", size="64x64")
    assert np.abs(picture(sim.render(film, tmp_path / "again.png")) - colour).max() <= 2


@pytest.mark.parametrize(("curve", "grey_card", "white"), [(hdr.PQ, 0.38, 0.58), (hdr.HLG, 0.38, 0.75)])
def test_high_dynamic_range_puts_grey_and_white_where_they_belong(curve, grey_card, white):
    """The levels are those of ITU-R BT.2408, whose grey card has 26 nits and whose white has 203."""
    stored = Image.fromarray(np.round(255 * np.array([[grey_card, white]])).astype(np.uint8)).convert("RGB")
    shown = np.asarray(stored.filter(hdr.tone_mapping(curve)), int)[0]
    assert shown[0] == pytest.approx([100] * 3, abs=3) and shown[1].min() > 240


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_phone_s_video_is_upright(tmp_path, degrees):
    stored = np.zeros((48, 64, 3), np.uint8)
    stored[:16, :32] = 255
    video = write_video(tmp_path / "phone.mov", [stored] * 2, rotation=degrees)
    shown = picture(render(video, "-o", tmp_path / "still.png"))
    assert np.abs(shown - np.rot90(stored, degrees // 90)).mean() < 3


def test_a_video_joins_runs_in_a_shot_that_moves_with_its_files(capture, tmp_path):
    Image.new("RGB", (8, 8), "lime").save(tmp_path / "logo.png")
    (folder := tmp_path / "shots").mkdir()
    clip = Clip((Tile(Origin(str(capture)), start=30),), notes=(Note("picture", file=str(tmp_path / "logo.png")),))
    text = shot_text(Shot((clip, Clip((Tile(Origin("stacky/original"), frame=0),), hold=0.2))), folder)
    assert '"../capture.mp4"' in text and '"../logo.png"' in text and str(tmp_path) not in text
    (folder / "shot.toml").write_text(text)
    words = "--size", "96x96", "--fps", 10, "--strip", "-o", tmp_path / "film.mp4"
    pictures, _ = decode(render(folder / "shot.toml", *words))
    assert [number_in(each) for each in pictures[:10]] == list(range(30, 40)) and len(pictures) == 13
    assert pictures[0][10, 86, 1] > 200 > 60 > pictures[0][10, 86, 0]
    assert pictures[0][8, 20].max() < 40  # A wider video has bars, and is not stretched.


def test_no_output_replaces_a_video_or_a_logo(capture, tmp_path):
    logo, before = sim.render(capture, tmp_path / "logo.png"), capture.read_bytes()
    for output in (capture, logo):
        with pytest.raises(InputError, match="is an input"):
            sim.render(capture, output, logo=logo, force=True)
    assert capture.read_bytes() == before


def test_a_bad_video_is_refused_with_its_cause(capture, tmp_path):
    long = write_video(tmp_path / "long.mp4", numbered(60) * 10, options={"movflags": "+faststart"}).read_bytes()
    (tmp_path / "half.mp4").write_bytes(long[: -len(long) // 4])
    (tmp_path / "text.mp4").write_text("no video")
    (tmp_path / "empty.mp4").touch()
    write_video(tmp_path / "wide.mkv", numbered(1, (8200, 16)), codec="ffv1")
    write_video(tmp_path / "endless.mkv", numbered(2), [0, 25 * 3600 * 1000])
    causes = {"gone.mp4": "There is no video", "half.mp4": "cut short", "text.mp4": "damaged", "empty.mp4": "damaged"}
    causes |= {"wide.mkv": "over 8,192 pixels", "endless.mkv": "over 24 hours"}
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe.mp4")
        causes["pipe.mp4"] = "not a file"
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            sim.render(tmp_path / name, tmp_path / "out.png")
    (tmp_path / "holed.mp4").write_bytes(
        long[: len(long) // 2] + bytes(len(long) // 8) + long[len(long) // 2 + len(long) // 8 :]
    )
    with pytest.raises(InputError, match=r"damaged near \d+"):
        sim.render(tmp_path / "holed.mp4", tmp_path / "out.mp4", fps=1)
    assert not (tmp_path / "out.mp4").exists()
    for options, cause in [({"strip": True}, "takes no --strip"), ({"run": 1}, "no runs"), ({"from_": 40}, "0 to 39")]:
        with pytest.raises(InputError, match=cause):
            sim.render(capture, tmp_path / "out.mp4", **options)
    with pytest.raises(InputError, match="only runs"):
        sim.render(capture, tmp_path / "out.html")


def test_a_shot_follows_no_address_and_no_playlist(capture, tmp_path):
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        (tmp_path / "hls.mp4").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}/a.ts\n#EXT-X-ENDLIST\n")
        (tmp_path / "list.mp4").write_text(f"ffconcat version 1.0\nfile {capture.name}\n")
        for keys, cause in {
            f'source = "{url}/a.mp4"': "on the network",
            f'source = "capture.mp4"\nlogo = "{url}/a.png"': "on the network",
            'source = "hls.mp4"': "no MP4",
            'source = "list.mp4"': "no MP4",
        }.items():
            (tmp_path / "shot.toml").write_text(HEAD + keys)
            with pytest.raises(InputError, match=cause):
                sim.render(tmp_path / "shot.toml", tmp_path / "out.png")
        server.shutdown()
    assert not requests


def test_a_missing_video_is_not_taken_from_another_folder(capture, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "shots").mkdir()
    (folder / "shot.toml").write_text(HEAD + 'source = "capture.mp4"')
    assert read_shot(folder / "shot.toml").origins == [Origin(str(folder / "capture.mp4"))]


def test_reading_keeps_neither_frames_nor_many_decoders(tmp_path):
    video = open_video(str(write_video(tmp_path / "long.mp4", numbered(60) * 5)))
    video.pixels_at(0.0)
    tracemalloc.start()
    for frame in [*range(300), *range(299, 0, -30)]:
        video.pixels_at(frame / 10)
    kept_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept_bytes < 10 * 64 * 48 * 3
    assert sum(each.file == video.file for each in videos._decoders) <= 3
