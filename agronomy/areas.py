"""Groups map cells into areas, so that the map opens on a farm and not on half the world."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import h3.api.basic_int as h3
import numpy as np

from maizewatch.core.arrays import Floats

AREA_RESOLUTION = 7  # cells about 2.5 km across; those that touch make one area


@dataclass(frozen=True)
class Extent:
    lat: float
    lon: float
    lat_span_deg: float
    lon_span_deg: float

    @classmethod
    def of(cls, lat_lon: Floats) -> Self:
        """Right across the antimeridian too."""
        lats, lons = lat_lon.T
        lons = lons[0] + (lons - lons[0] + 180) % 360 - 180
        lon = ((lons.min() + lons.max()) / 2 + 180) % 360 - 180
        return cls(*map(float, ((lats.min() + lats.max()) / 2, lon, np.ptp(lats), np.ptp(lons))))


def areas(cells: Iterable[int]) -> dict[int, Extent]:
    """Each area's extent, under the lowest of its coarse cells. The area with most cells first."""
    members = defaultdict(list)
    for cell in cells:
        members[h3.cell_to_parent(cell, AREA_RESOLUTION)].append(cell)
    groups: dict[int, list[int]] = {}
    for first in sorted(members):
        frontier = [first]
        while frontier:
            if (coarse := frontier.pop()) in members:
                groups.setdefault(first, []).extend(members.pop(coarse))
                frontier.extend(h3.grid_disk(coarse, 1))
    return {
        first: Extent.of(np.array([h3.cell_to_latlng(cell) for cell in group]))
        for first, group in sorted(groups.items(), key=lambda item: -len(item[1]))
    }
