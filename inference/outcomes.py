"""What becomes of a frame: an observation, or the reason why there can be none."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from maizewatch.core.errors import UnreadableFrameError
from maizewatch.core.records import Frame, Observation

Outcome = Observation | UnreadableFrameError
Analyse = Callable[[Sequence[Frame]], list[Outcome]]

Item = TypeVar("Item")


def analyse_each(
    items: Iterable[Item], read: Callable[[Item], Frame], analyse: Analyse
) -> list[Outcome]:
    """One outcome for each item, in order. Those that can be read are analysed as one batch."""
    opened: list[Frame | UnreadableFrameError] = []
    for item in items:
        try:
            opened.append(read(item))
        except UnreadableFrameError as error:
            opened.append(error)
    analysed = iter(analyse([frame for frame in opened if isinstance(frame, Frame)]))
    return [next(analysed) if isinstance(frame, Frame) else frame for frame in opened]
