"""Converts between Python, NumPy and Arrow through raw buffers.

Arrow's own conversions import pandas wherever it is installed, even for `pa.scalar("")`, and that
takes longer than reading most tables does.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.methods.arrays import Bools


def texts(cells: Iterable[str]) -> pa.Array:
    encoded = [cell.encode() for cell in cells]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


def text(cell: str) -> pa.Scalar:
    return texts([cell])[0]


def blob(content: bytes) -> pa.Array:
    """An array that holds the content as its one value, without a copy."""
    ends = np.array([0, len(content)], dtype=np.int64)
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(content)]
    return pa.Array.from_buffers(pa.large_binary(), 1, buffers)


def mask(marked: Bools) -> pa.Array:
    bits = pa.py_buffer(np.packbits(marked, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), len(marked), [None, bits])


def is_filled(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.not_equal(cells, text(""))


def release_memory() -> None:
    """Give the memory of dropped arrays back to the system. Arrow would keep it for itself."""
    pa.default_memory_pool().release_unused()


def to_numpy(array: pa.ChunkedArray) -> np.ndarray:
    kind = {pa.bool_(): np.bool_, pa.int32(): np.int32, pa.float64(): np.float64}.get(array.type)
    if kind is None or array.null_count:
        return array.to_numpy(zero_copy_only=False)
    whole_bytes = pc.cast(array, pa.uint8()) if kind is np.bool_ else array
    pieces: list[np.ndarray] = [
        np.frombuffer(chunk.buffers()[1], kind, chunk.offset + len(chunk))[chunk.offset :]
        for chunk in whole_bytes.chunks
        if len(chunk)
    ]
    return np.concatenate([np.empty(0, kind), *pieces])
