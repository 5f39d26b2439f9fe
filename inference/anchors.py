"""What a detection head's numbers mean. Training (torch) and serving (NumPy) share it."""

import math
from dataclasses import dataclass
from typing import Any, TypeVar

Array = TypeVar("Array", bound=Any)


@dataclass(frozen=True)
class Level:
    """One detection head: its cell size and its anchors' widths and heights, in input pixels."""

    stride: int
    anchors_wh: tuple[tuple[float, float], ...]


def decode_offsets(
    offsets: Array, cells_xy: Array, anchors_wh: Array, stride: int
) -> tuple[Array, Array]:
    """Turn (n, 4) head outputs into box centres and sizes, in input pixels."""
    centres = (cells_xy + 0.5 + offsets[:, :2]) * stride
    return centres, anchors_wh * math.e ** offsets[:, 2:4].clip(-3, 3)
