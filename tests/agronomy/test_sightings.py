import h3.api.basic_int as h3
import pytest

from maizewatch.agronomy.areas import areas
from maizewatch.agronomy.evidence import sighting_photos, tally
from maizewatch.agronomy.sightings import sightings
from maizewatch.core.records import Position
from maizewatch.core.store.writer import write_observations
from tests.support.photos import observation

PLACED = {"position": Position(lat=0.3, lon=32.5)}


def photo(name, diagnosis, capture=PLACED):
    if diagnosis is None:
        return observation(name, capture=capture, status="poor_image", lesions=None)
    return observation(name, capture=capture, diagnosis=diagnosis)


@pytest.mark.parametrize(
    ("diagnoses", "verdict"),
    [
        (["healthy", "healthy", "rust"], "rust"),
        (["gray_leaf_spot", "rust", "rust"], "rust"),
        (["healthy", "unsure"], "healthy"),
        (["unsure", "not_maize", None], None),
    ],
)
def test_a_cell_shows_its_commonest_ailment_and_is_never_healthy_by_default(
    database, diagnoses, verdict
):
    write_observations(database, [photo(str(n), d) for n, d in enumerate(diagnoses)])
    with database.transaction() as connection:
        (cell,) = sightings(connection, 12, "latest")
    assert (cell.verdict, cell.photos.total()) == (verdict, len(diagnoses))


@pytest.mark.parametrize(("later", "verdict"), [("2026-07-08", "rust"), ("2027-07-01", "healthy")])
def test_a_healthy_leaf_undoes_only_a_stale_sighting(database, later, verdict):
    visits = {"rust": "2026-07-01", "healthy": later}
    write_observations(
        database, [photo(d, d, PLACED | {"captured_at": t}) for d, t in visits.items()]
    )
    with database.transaction() as connection:
        assert [cell.verdict for cell in sightings(connection, 12, "latest")] == [verdict]


def test_photos_without_a_position_are_listed_and_counted(database):
    batch = [photo("a", "healthy", {}), photo("b", "rust", {}), photo("c", None)]
    write_observations(database, batch)
    with database.transaction() as connection:
        counts, photos = tally(connection), sighting_photos(connection, None, "latest", 5)
    assert (counts.leaf_views, counts.not_assessed, counts.without_position) == (2, 1, 2)
    assert [o.capture.source for o in photos.shown] == ["b", "a"]


def test_far_apart_farms_are_separate_areas_and_the_antimeridian_splits_none():
    places = [(-16.8, 179.999), (-16.8, -179.999), (-16.801, 179.999), (44, -94)]
    fiji, minnesota = areas(h3.latlng_to_cell(*place, 12) for place in places).values()
    assert (abs(fiji.lon), fiji.lon_span_deg) == pytest.approx((180, 0.002), abs=3e-4)
    assert (minnesota.lat, minnesota.lon) == pytest.approx((44, -94), abs=3e-4)
