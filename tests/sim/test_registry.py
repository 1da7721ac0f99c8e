"""Borrowed scenes are reused, and never played by two at once."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from playhead.sim import registry

SPEC = registry.resolve("stacky/random")


def borrowed(spec):
    with registry.borrow_scene(spec) as scene:
        return scene


def test_a_scene_is_lent_again_only_after_it_is_given_back():
    first = borrowed(SPEC)
    with registry.borrow_scene(SPEC) as again:
        assert again is first
        assert borrowed(SPEC) is not first


def test_another_thread_gets_another_scene():
    with ThreadPoolExecutor(1) as pool:
        assert borrowed(SPEC) is not pool.submit(borrowed, SPEC).result()


def test_a_scene_is_not_lent_again_after_an_error():
    with pytest.raises(ZeroDivisionError), registry.borrow_scene(SPEC) as broken:
        raise ZeroDivisionError
    assert borrowed(SPEC) is not broken


def test_old_scenes_are_let_go_unless_somebody_holds_them():
    held, dropped = borrowed(SPEC), weakref.ref(borrowed(registry.resolve("stacky/original")))
    for layers in range(6, 16):
        borrowed(registry.resolve(f"stacky/random,grid=4x4x{layers}"))
    gc.collect()
    assert dropped() is None and borrowed(SPEC) is held
