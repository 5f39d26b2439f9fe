from datetime import date, datetime

import h3.api.basic_int as h3
import pytest

from maizewatch.agronomy.density import densities
from maizewatch.agronomy.evidence import canopy_photos
from maizewatch.core.records import Coverage
from maizewatch.core.store.writer import write_observations
from tests.support.photos import observation

CELL = h3.latlng_to_cell(-17.5, 179.99, 12)
HERE, NEARBY = h3.cell_to_children(CELL, 14)[:2]
ELSEWHERE = h3.cell_to_center_child(h3.grid_ring(CELL, 1)[0], 14)


def seen(name, *parts, day=20, model="m1"):
    coverage = [Coverage(cell=cell, area_m2=area, lesions=n) for cell, area, n in parts]
    capture = {"captured_at": day and datetime(2026, 7, day)}
    return observation(name, model=model, capture=capture, view="canopy", coverage=coverage)


def mapped(database, batch, period="latest"):
    write_observations(database, batch)
    with database.transaction() as connection:
        cells = densities(connection, 12, period)
    return {cell.cell: (cell.lesions_per_m2, cell.ground_m2) for cell in cells}


def test_density_is_lesions_over_area_and_unseen_cells_are_absent(database):
    batch = [seen("a", (HERE, 6, 12), (NEARBY, 2, 0), (ELSEWHERE, 5, 0))]
    assert mapped(database, batch) == {CELL: (1.5, 8), h3.cell_to_parent(ELSEWHERE, 12): (0, 5)}


def test_hovering_over_a_hot_spot_changes_nothing(database):
    once = mapped(database, [seen("a", (HERE, 6, 12)), seen("b", (NEARBY, 6, 0))])
    assert mapped(database, [seen(f"again {n}", (HERE, 6, 12)) for n in range(17)]) == once
    assert once == {CELL: (1, 12)}


def test_a_second_models_count_replaces_the_first(database):
    mapped(database, [seen("a", (HERE, 6, 12))])
    assert mapped(database, [seen("a", (HERE, 6, 3), model="m2")]) == {CELL: (0.5, 6)}


@pytest.mark.parametrize(
    ("period", "rate"),
    [("latest", 2), (date(2026, 7, 10), 0), (date(2026, 7, 30), None), (None, 5)],
)
def test_days_are_never_pooled_and_a_sliver_is_unknown(database, period, rate):
    visits = [("a", 6, 0, 10), ("b", 6, 12, 20), ("sliver", 0.2, 0, 30), ("undated", 6, 30, None)]
    batch = [seen(name, (HERE, area, n), day=day) for name, area, n, day in visits]
    assert mapped(database, batch, period)[CELL][0] == rate


@pytest.mark.parametrize(
    ("area", "lesions", "rate"),
    [(2.5, 0, 2), (2.5, 10, 4), (6, 0, 0)],
)
def test_a_later_flight_erases_an_outbreak_only_if_it_saw_enough(database, area, lesions, rate):
    outbreak = seen("whole", (HERE, 6, 12), (NEARBY, 6, 12), day=1)
    assert (
        mapped(database, [outbreak, seen("corner", (HERE, area, lesions), day=9)])[CELL][0] == rate
    )


def test_a_cells_photos_are_that_days_with_the_worst_first(database):
    batch = [seen("few", (HERE, 6, 1), (ELSEWHERE, 6, 50)), seen("many", (NEARBY, 6, 9))]
    batch += [seen("none", (HERE, 6, 0)), seen("far", (ELSEWHERE, 6, 70))]
    write_observations(database, [*batch, seen("old", (HERE, 6, 99), day=1)])
    with database.transaction() as connection:
        photos = canopy_photos(connection, CELL, date(2026, 7, 20), limit=2)
    assert ([o.capture.source for o in photos.shown], photos.total) == (["many", "few"], 3)
