"""Vectors, as they are logged and as they are searched."""

import numpy as np
from numpy.typing import NDArray

from memreel.events.base import Vector


def pack(vector: NDArray[np.floating]) -> Vector:
    return vector.astype("<f2").tobytes()


def unpack(vector: Vector) -> NDArray[np.float32]:
    return np.frombuffer(vector, "<f2").astype(np.float32)
