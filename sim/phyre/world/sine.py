"""The sine and cosine that PHYRE uses. It is plain Python, which numba also compiles.

The coefficients are Arm's, from Optimized Routines (MIT licence).
"""

import math
from typing import Any

import numpy as np

_as_single: Any = np.float32
_HALF_PI_HIGH = 1.5707963267341256
_HALF_PI_LOW, _HALF_PI_LOW_WHEN_LARGE = 6.077094383272197e-11, 6.077100506506192e-11
_LARGE_ANGLE = 120.0
_SINE = (-0.16666654943701084, 0.008332178146138854, -0.00019517298981385725)
_COSINE = (-0.49999999725108224, 0.041666623324344516, -0.001388676379437604, 2.4390450703564542e-05)


def rotation_by(angle: float) -> complex:
    """cos + i sin of a float32 angle, in float32, as the GNU C library rounds them.

    The platform's own functions round about 3% of angles another way, which spoils a third of all attempts.
    """
    wide = np.float64(angle)
    quarter_turns = np.floor(wide * (2 / math.pi) + 0.5)
    half_pi_low = _HALF_PI_LOW if abs(wide) < _LARGE_ANGLE else _HALF_PI_LOW_WHEN_LARGE
    rest = (wide - quarter_turns * _HALF_PI_HIGH) - quarter_turns * half_pi_low
    square = rest * rest
    cube, fourth = square * rest, square * square
    sine = _as_single((rest + cube * _SINE[0]) + (cube * square) * (_SINE[1] + square * _SINE[2]))
    cosine = _as_single(
        ((1 + square * _COSINE[0]) + fourth * _COSINE[1]) + (fourth * square) * (_COSINE[2] + square * _COSINE[3])
    )
    quadrant = int(quarter_turns) & 3
    rotation = complex(-sine, cosine) if quadrant & 1 else complex(cosine, sine)
    return -rotation if quadrant & 2 else rotation
