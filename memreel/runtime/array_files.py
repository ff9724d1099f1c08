"""Named arrays in one file: their names and then each, as `.npy`.

Not `.npz`, which spends longer on its CRC than on reading, and whose members cannot be mapped.
"""

from math import prod
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from memreel.projections.layered import Arrays

MAPPED_FROM_BYTES = 2**20
"""A larger array is mapped, so that opening a large user costs no copy of them."""


def write(path: Path, arrays: Arrays) -> None:
    with path.open("wb") as file:
        for array in (np.array(list(arrays)), *arrays.values()):
            npy.write_array(file, np.ascontiguousarray(array), (1, 0), allow_pickle=False)
            file.write(bytes(-file.tell() % npy.ARRAY_ALIGN))


def read(path: Path) -> Arrays:
    with path.open("rb") as file:
        return {name: _next(file) for name in _next(file).tolist()}


def _next(file: BinaryIO) -> NDArray[Any]:
    npy.read_magic(file)
    shape, _, kind = npy.read_array_header_1_0(file)
    start, size = file.tell(), prod(shape) * kind.itemsize
    if size < MAPPED_FROM_BYTES:
        array = np.fromfile(file, kind, prod(shape)).reshape(shape)
    else:
        array = np.asarray(np.memmap(file, kind, "c", start, shape))
    file.seek(start + size + -size % npy.ARRAY_ALIGN)
    return array
