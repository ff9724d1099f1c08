"""Vectors: float16 in the state, and a byte for each dimension in the log."""

from base64 import urlsafe_b64encode
from math import sqrt
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    SerializationInfo,
    SerializerFunctionWrapHandler,
    ValidatorFunctionWrapHandler,
    WrapSerializer,
    WrapValidator,
)

from memreel.events.base import Vector

FOR_THE_LOG = "log"
"""The serialisation context in which a vector is written short."""
_INT8 = "int8:"


def pack(vector: NDArray[np.floating]) -> Vector:
    """The nearest unit vector that int8 can point at, so that logging it loses nothing."""
    return _unit(_direction(vector))


def unpack(vector: Vector) -> NDArray[np.float32]:
    return np.frombuffer(vector, "<f2").astype(np.float32)


def _direction(vector: NDArray[np.floating]) -> NDArray[np.int8]:
    return np.asarray(np.rint(vector * (127 / (np.abs(vector).max(initial=0) or 1))), np.int8)


def _unit(direction: NDArray[np.int8]) -> Vector:
    """The same on any platform: the sum is of small integers, and IEEE 754 fixes the rest."""
    exact = direction.astype(np.float64)
    exact /= sqrt(exact.dot(exact)) or 1
    return exact.astype("<f2").tobytes()


def _read(logged: Any, as_bytes: ValidatorFunctionWrapHandler) -> Any:
    if isinstance(logged, str) and logged.startswith(_INT8):
        return _unit(np.frombuffer(as_bytes(logged.removeprefix(_INT8)), np.int8))
    return as_bytes(logged)


def _write(vector: Vector, as_base64: SerializerFunctionWrapHandler, to: SerializationInfo) -> Any:
    if vector and to.context == FOR_THE_LOG:
        direction = _direction(unpack(vector))
        if _unit(direction) == vector:  # it may have been packed by an earlier release
            return _INT8 + urlsafe_b64encode(direction.tobytes()).decode()
    return as_base64(vector)


LoggedVector = Annotated[Vector, WrapValidator(_read), WrapSerializer(_write, when_used="json")]
