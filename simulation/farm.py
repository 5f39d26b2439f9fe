"""A simulated maize field. Places in it are metres east and north of its south-west corner."""

from dataclasses import dataclass

import numpy as np

from maizewatch.core.arrays import Floats
from maizewatch.core.geodesy import displace
from maizewatch.core.records import Outline, Position


@dataclass(frozen=True)
class Outbreak:
    """Blight that is worst at its centre and fades to nothing at its radius."""

    east_m: float
    north_m: float
    radius_m: float
    peak_lesions_per_m2: float


@dataclass(frozen=True)
class Farm:
    lat: float
    lon: float
    size_m: tuple[float, float]
    outbreaks: tuple[Outbreak, ...]
    seed: int = 0

    def lesions_per_m2(self, places_m: Floats) -> Floats:
        """The expected density of lesions visible from above, at (..., 2) places."""
        density = np.zeros(places_m.shape[:-1])
        for outbreak in self.outbreaks:
            distance = np.linalg.norm(places_m - (outbreak.east_m, outbreak.north_m), axis=-1)
            fade = np.clip(1 - (distance / outbreak.radius_m) ** 2, 0, None)
            density += outbreak.peak_lesions_per_m2 * fade
        return density

    def lat_lon(self, places_m: Floats) -> Floats:
        return displace(Position(lat=self.lat, lon=self.lon), places_m)

    def outlines(self) -> list[Outline]:
        """The field's edge and each outbreak's, to hold a map against."""
        angles = np.linspace(0, 2 * np.pi, 49)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        edge = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * self.size_m
        rings = [circle * o.radius_m + (o.east_m, o.north_m) for o in self.outbreaks]
        return [Outline(lon_lat=self.lat_lon(ring)[:, ::-1].tolist()) for ring in (edge, *rings)]


DEMO_FARM = Farm(
    lat=42.0,
    lon=-93.0,
    size_m=(260, 170),
    outbreaks=(Outbreak(65, 110, 42, 5.0), Outbreak(195, 50, 30, 3.0), Outbreak(215, 135, 20, 1.5)),
    seed=1000,  # training draws farms with seeds below this one
)
