"""Adding to a bzip2 stream so that the file is whole after each write, even if the process is then killed.

A compressor holds back up to 900 kB, and NLE reads only a file's first stream. So each write is compressed apart, and
its blocks are joined to those before. A stream is a header, blocks that may end at any bit, an end mark, a checksum of
the blocks' checksums, and up to 7 bits of padding.
"""

from __future__ import annotations

import bz2
from pathlib import Path
from typing import NamedTuple

_HEADER = b"BZh9"
_END_MARK, _END_MARK_BITS, _CHECKSUM_BITS = 0x177245385090, 48, 32
_FITS_IN_A_BLOCK = 700_000  # of 900,000, since bzip2's first stage can add a quarter


def _low(value: int, bits: int) -> int:
    return value & (1 << bits) - 1


class StreamEnd(NamedTuple):
    """Where a stream's next block goes: after `size` bits, `bits`, that are still to be written at `offset`."""

    offset: int
    bits: int = int.from_bytes(_HEADER, "big")
    size: int = 8 * len(_HEADER)
    checksum: int = 0

    def extend(self, path: Path, data: bytes) -> StreamEnd:
        """Writes the data and a new end over the old end, and returns the new one. It is safe to repeat."""
        offset, bits, size, checksum = self
        with open(path, "r+b") as file:
            file.seek(offset)
            for start in range(0, len(data), _FITS_IN_A_BLOCK):
                block, block_size, block_checksum = _block(data[start : start + _FITS_IN_A_BLOCK])
                checksum = _low(checksum << 1 | checksum >> _CHECKSUM_BITS - 1, _CHECKSUM_BITS) ^ block_checksum
                bits, (whole_bytes, size) = bits << block_size | block, divmod(size + block_size, 8)
                offset += file.write((bits >> size).to_bytes(whole_bytes, "big"))
                bits = _low(bits, size)
            end = ((bits << _END_MARK_BITS | _END_MARK) << _CHECKSUM_BITS | checksum) << -size % 8
            file.write(end.to_bytes((size + _END_MARK_BITS + _CHECKSUM_BITS + 7) // 8, "big"))
            file.truncate()  # a repeat with more data can come out shorter
        return StreamEnd(offset, bits, size, checksum)


def _block(data: bytes) -> tuple[int, int, int]:
    """The data as one block: its bits, how many there are, and its checksum."""
    stream = bz2.compress(data).removeprefix(_HEADER)
    bits = int.from_bytes(stream, "big")
    padding = next(count for count in range(8) if _low(bits >> count + _CHECKSUM_BITS, _END_MARK_BITS) == _END_MARK)
    after = _END_MARK_BITS + _CHECKSUM_BITS + padding
    return bits >> after, 8 * len(stream) - after, _low(bits >> padding, _CHECKSUM_BITS)
