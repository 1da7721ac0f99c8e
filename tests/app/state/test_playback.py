import numpy as np
import pytest
from playhead.app.state.playback import Playback
from playhead.sim.debug.series import MAX_POINTS, Series


def playing(**fields):
    playback = Playback(frame_s=0.1, last_frame=100, **fields)
    playback.play()
    return playback


def test_it_moves_by_elapsed_time_and_speed_whatever_the_frame_rate():
    coarse, fine = playing(speed=2.0), playing(speed=2.0)
    coarse.advance(1.0)
    for _ in range(60):
        fine.advance(1 / 60)
    assert coarse.position == pytest.approx(20) == fine.position


def test_it_stops_at_the_end_and_plays_again_from_the_start():
    playback = playing()
    playback.advance(60)
    assert (playback.position, playback.is_playing) == (100, False)
    playback.toggle()
    assert (playback.position, playback.is_playing) == (0, True)


def test_a_loop_shows_the_out_point_and_returns_to_the_in_point():
    playback = playing(loops=True, in_frame=10, out_frame=20, position=18.0)
    positions = []
    for _ in range(3):
        playback.advance(0.5)
        positions.append(playback.position)
    assert positions == [20, 10, 15]


def test_it_waits_at_the_end_of_a_growing_run():
    playback = playing()
    playback.advance(60, is_growing=True)
    assert (playback.position, playback.is_playing) == (100, True)


def test_a_pause_lands_on_a_whole_frame_and_steps_stay_in_the_run():
    playback = playing()
    playback.advance(0.25)
    playback.pause()
    assert playback.position == 3
    playback.step(-10)
    assert playback.frame == 0
    playback.step(1000)
    assert playback.frame == 100


def test_an_in_point_past_the_out_point_drops_it():
    playback = Playback(last_frame=100, position=50.0, out_frame=20)
    playback.mark_in()
    assert playback.span == (50, 100)


def test_a_thinned_series_keeps_a_single_spike():
    values = np.zeros(10_001)
    values[7777] = 5
    frames, kept = Series(np.arange(10_001), values).thinned
    assert len(frames) < 1.3 * MAX_POINTS
    assert (frames[kept.argmax()], kept.max(), frames[-1]) == (7777, 5, 10_000)
