"""The constants that several parts of the solver share, each rounded to float32 as PHYRE's are."""

import math
from typing import cast

import numpy as np

from ... import physics


def single(value: float) -> float:
    """`value` as a float32."""
    return cast(float, np.float32(value))


ZERO, HALF, ONE, TWO = single(0), single(0.5), single(1), single(2)
ZERO_VECTOR = cast(complex, np.complex64(0))
X_AXIS = cast(complex, np.complex64(1))
EPSILON = single(2.0**-23)
INFINITY = single(math.inf)
PI = single(math.pi)
PX_PER_M = single(physics.PX_PER_M)
STEP_S = ONE / single(physics.STEPS_PER_S)
SLOP_M = single(0.005)  # Overlap that is left alone, so that resting contacts last.
SKIN_M = TWO * SLOP_M  # A polygon's radius.
