"""The solver against digests of what `phyre` 0.2.2 gave for made-up scenes. They need no reference data."""

import hashlib

import numpy as np
import pytest
from made_up_scenes import made_up_task
from playhead.sim.phyre.world.engines import physics_of
from playhead.sim.phyre.world.sine import rotation_by

# By seed and number of bodies: the sha256 of x, y and angle, as float32, of each dynamic body after each of 400 steps.
DIGESTS = {
    (0, None): "69343906c2dc7f43",
    (1, None): "c8caedccdace406d",
    (2, None): "083999d7615d256a",
    (3, None): "5deed934cce9f3b6",
    (4, None): "4a6a94e06634bc4a",
    (5, None): "aa8afbc8fe955197",
    (6, None): "c17b1e0fb60438bf",
    (7, None): "91d5b9ce21271b75",
    (8, None): "8a7ef724cd147a98",
    (9, None): "ec4cca16e0d6ac7e",
    (10, None): "683d1a9f16dbef15",
    (11, None): "28445b258c783b79",
    (12, None): "a519e948e13e75de",
    (13, None): "86de093e38f5309b",
    (1000, 60): "1fe3a79e4369d7ac",
    (1001, 200): "ef45091c1ff7be7f",
}


@pytest.mark.parametrize(("seed", "count"), DIGESTS)
def test_a_made_up_scene_moves_as_in_phyre(seed, count):
    world, poses = physics_of(made_up_task(seed, count)).new_world(()), []
    for _ in range(400):
        world.step(1)
        poses.append(world.states()[:, :3])
    without_negative_zeros = np.array(poses) + np.float32(0)
    assert hashlib.sha256(without_negative_zeros.tobytes()).hexdigest()[:16] == DIGESTS[seed, count]


@pytest.mark.parametrize(
    ("angle", "sine", "cosine"),
    [
        (0.5, 0x3EF57744, 0x3F60A940),
        (1, 0x3F576AA4, 0x3F0A5140),
        (-2.5, 0xBF193578, 0xBF4D17BF),
        (141.5, 0xBE030CD5, 0xBF7DE518),
    ],
)
def test_sine_and_cosine_have_the_bits_of_the_gnu_c_library(angle, sine, cosine):
    rotation = rotation_by(np.float32(angle))
    assert np.float32([rotation.imag, rotation.real]).view(np.uint32).tolist() == [sine, cosine]
