"""Which days a map shows. Different days are never pooled, since disease moves between them."""

from collections.abc import Callable, Iterable
from datetime import date
from typing import Literal, Protocol, TypeVar

from sqlalchemy import ColumnElement, Connection, select, true

from maizewatch.core.store.schema import frames

Period = date | Literal["latest"] | None
"""One local day, each cell's own latest visit, or None for the photos that have no date."""


class _Visit(Protocol):
    @property
    def cell(self) -> int: ...
    @property
    def day(self) -> date | None: ...


Visit = TypeVar("Visit", bound=_Visit)


def days_visited(connection: Connection) -> list[date | None]:
    """Newest first."""
    query = select(frames.c.day).distinct().order_by(frames.c.day.desc().nulls_last())
    return list(connection.scalars(query))


def in_period(period: Period) -> ColumnElement[bool]:
    return true() if period == "latest" else frames.c.day == period


def latest_visits(visits: Iterable[Visit], is_known: Callable[[Visit], bool]) -> list[Visit]:
    """One for each cell. A visit that told nothing never hides an earlier one that did."""
    in_order = sorted(visits, key=lambda v: (is_known(v), v.day or date.min, v.cell))
    return list({visit.cell: visit for visit in in_order}.values())
