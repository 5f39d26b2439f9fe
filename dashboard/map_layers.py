"""Draws cells as a pydeck map. It has no base map, so that the farm's position stays private."""

import math
from collections.abc import Sequence
from datetime import date
from typing import Any
from urllib.parse import quote

import h3.api.basic_int as h3
import pydeck

from maizewatch.agronomy.areas import Extent
from maizewatch.agronomy.density import CellDensity
from maizewatch.agronomy.sightings import CellSightings
from maizewatch.core.records import Outline
from maizewatch.dashboard.legend import density_swatch, sighting_swatch

HEIGHT_PX = 520
ASSUMED_WIDTH_PX = 720
CLOSEST_ZOOM = 18.5
# Given no style, Streamlit loads Carto's.
BLANK_STYLE = "data:application/json," + quote('{"version": 8, "sources": {}, "layers": []}')


def build_map(
    densities: Sequence[CellDensity],
    sightings: Sequence[CellSightings],
    outlines: Sequence[Outline],
    chosen: int | None,
    extent: Extent,
) -> Any:
    hexagons = [
        _mark(cell.cell, density_swatch(cell.lesions_per_m2).rgb, describe_density(cell))
        for cell in densities
    ]
    dots = [
        _mark(cell.cell, sighting_swatch(cell.verdict).rgb, describe_sightings(cell))
        | {"lon_lat": h3.cell_to_latlng(cell.cell)[::-1]}
        for cell in sightings
    ]
    lines = [{"path": outline.lon_lat, "colour": [30, 30, 30]} for outline in outlines]
    if chosen:
        corners = [corner[::-1] for corner in h3.cell_to_boundary(chosen)]
        lines.append({"path": [*corners, corners[0]], "colour": [0, 120, 255]})

    # Streamlit fades all but its selection, and the colours then belie the legend. New layer ids
    # after each click drop that selection.
    marks = {"pickable": True, "stroked": True, "get_fill_color": "colour"}
    layers = [
        pydeck.Layer(
            "H3HexagonLayer",
            hexagons,
            id=f"density-{chosen}",
            get_hexagon="cell",
            extruded=False,
            get_line_color=[255, 255, 255],
            line_width_max_pixels=1,
            **marks,
        ),
        pydeck.Layer(
            "PathLayer",
            lines,
            id="outlines",
            get_path="path",
            get_color="colour",
            width_min_pixels=2,
            width_max_pixels=2,
        ),
        pydeck.Layer(
            "ScatterplotLayer",
            dots,
            id=f"sightings-{chosen}",
            get_position="lon_lat",
            radius_min_pixels=7,
            radius_max_pixels=7,
            get_line_color=[60, 60, 60],
            line_width_min_pixels=1,
            line_width_max_pixels=1,
            **marks,
        ),
    ]
    view = pydeck.ViewState(latitude=extent.lat, longitude=extent.lon, zoom=zoom_to_fit(extent))
    return pydeck.Deck(
        layers,
        initial_view_state=view,
        map_provider=None,
        map_style=BLANK_STYLE,
        tooltip={"text": "{text}", "style": {"color": "white", "maxWidth": "14em"}},
    )


def zoom_to_fit(extent: Extent) -> float:
    """At zoom 0 the world is 512 pixels wide. Latitudes are stretched by their secant."""
    tall_deg = extent.lat_span_deg / math.cos(math.radians(extent.lat))
    degrees_per_px = max(extent.lon_span_deg / ASSUMED_WIDTH_PX, tall_deg / HEIGHT_PX, 1e-9)
    return min(math.log2(360 / 512 / degrees_per_px) - 0.2, CLOSEST_ZOOM)


def describe_density(cell: CellDensity) -> str:
    rate = (
        "Too little seen"
        if cell.lesions_per_m2 is None
        else f"{cell.lesions_per_m2:.2f} lesions per m²"
    )
    return f"{rate}, on at least {cell.ground_m2:.1f} m² ({describe_day(cell.day)})"


def describe_sightings(cell: CellSightings) -> str:
    counts = (
        f"{n} {d.label if d else 'without a diagnosis'}" for d, n in cell.photos.most_common()
    )
    return f"Photos: {', '.join(counts)} ({describe_day(cell.day)})"


def describe_day(day: date | None) -> str:
    return f"{day.day} {day:%b %Y}" if day else "no date"


def _mark(cell: int, colour: list[int], text: str) -> dict[str, Any]:
    return {"cell": h3.int_to_str(cell), "colour": colour, "text": text}
