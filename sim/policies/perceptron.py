"""A multi-layer perceptron in plain NumPy, which plays other libraries' checkpoints and our own trained agents."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.columns import Array


def _sigmoid(x: Array) -> Array:
    return (1 + np.tanh(x / 2)) / 2


# By the names of torch's classes in lower case, with torch's default parameters. Each may overwrite its argument.
ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "identity": lambda x: x,
    "tanh": np.tanh,
    "relu": lambda x: np.maximum(x, 0.0, out=x),
    "leakyrelu": lambda x: np.maximum(x, 0.01 * x),
    "elu": lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))),
    "gelu": lambda x: x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2,
    "sigmoid": _sigmoid,
    "silu": lambda x: x * _sigmoid(x),
    "softplus": lambda x: np.logaddexp(0, x),
}


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Linear layers, each a weight and a bias, with the activation between them."""

    layers: Sequence[tuple[Array, Array]]
    activation: str

    @property
    def input_size(self) -> int:
        return self.layers[0][0].shape[1]

    def __call__(self, x: Array) -> Array:
        """The outputs for one input of shape (features,), or for the columns of a batch of shape (features, n)."""
        activate = ACTIVATIONS[self.activation]
        for index, (weight, bias) in enumerate(self.layers):
            if index:
                x = activate(x)
            x = weight @ x
            x += bias if x.ndim == 1 else bias[:, None]  # In place, since a search passes thousands of boards.
        return x
