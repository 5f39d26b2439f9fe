import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maizewatch.ingest.geotags import read_position, read_time
from maizewatch.ingest.tags import Tags, parse_xmp
from tests.support.photos import DJI, xmp_packet


def exif_gps(lat, north, lon, east):
    return {
        "GPSLatitude": lat,
        "GPSLatitudeRef": north,
        "GPSLongitude": lon,
        "GPSLongitudeRef": east,
    }


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (exif_gps((44, 30, 36), "N", (94, 15, 0), "W"), (44.51, -94.25)),
        (exif_gps((1, 30.6, 0), "s", (30, 0, 0), "East"), (-1.51, 30)),
        (exif_gps((0, 0, 0), "N", (32, 0, 0), "E"), (0, 32)),
        ({"exif:GPSLatitude": "44,30.6S", "exif:GPSLongitude": "94,15,0E"}, (-44.51, 94.25)),
        ({"drone-dji:GpsLatitude": "24.5", "drone-dji:GpsLongtitude": "+120.5"}, (24.5, 120.5)),
        (exif_gps((0, 0, 0), "N", (0, 0, 0), "E"), None),
        (exif_gps((math.nan,) * 3, "\0", (math.nan,) * 3, "\0"), None),
        (exif_gps((44, 0, 0), None, (94, 0, 0), None), None),
        (exif_gps((91, 0, 0), "N", (94, 0, 0), "W"), None),
        ({}, None),
    ],
)
def test_positions(tags, expected):
    position = read_position(Tags(tags))
    assert (position and (position.lat, position.lon)) == pytest.approx(expected)


@given(st.floats(-90, 90), st.floats(-180, 180).filter(lambda lon: abs(lon) > 1e-6))
def test_any_place_survives_degrees_minutes_and_seconds(lat, lon):
    def sexagesimal(degrees):
        minutes, seconds = divmod(abs(degrees) * 3600, 60)
        return (*divmod(minutes, 60), seconds)

    tags = exif_gps(sexagesimal(lat), "NS"[lat < 0], sexagesimal(lon), "EW"[lon < 0])
    position = read_position(Tags(tags))
    assert (position.lat, position.lon) == pytest.approx((lat, lon), abs=1e-9)


CLOCK = {"DateTimeOriginal": "2026:07:20 10:00:34"}
GPS_TIME = {"GPSDateStamp": "2026:07:20", "GPSTimeStamp": (15, 0, 0)}


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (CLOCK, "2026-07-20T10:00:34"),
        ({"DateTimeOriginal": "2026-07-20T10:00:34"}, "2026-07-20T10:00:34"),
        (CLOCK | {"OffsetTimeOriginal": "-03:30"}, "2026-07-20T10:00:34-03:30"),
        (CLOCK | GPS_TIME, "2026-07-20T10:00:34-05:00"),
        (GPS_TIME, "2026-07-20T15:00:00+00:00"),
        ({"DateTimeOriginal": "0000:00:00 00:00:00"}, None),
        ({"DateTimeOriginal": "2026:02:31 10:00:00"}, None),
    ],
)
def test_times(tags, expected):
    time = read_time(Tags(tags))
    assert (time and time.isoformat()) == expected


def test_xmp_properties_may_be_attributes_elements_or_lists():
    packet = xmp_packet(DJI, {"One": "1"}).replace(
        b"/></rdf:RDF>",
        b"><a:Two>2</a:Two><a:Three><rdf:Seq><rdf:li>x</rdf:li><rdf:li>y</rdf:li></rdf:Seq>"
        b"</a:Three></rdf:Description></rdf:RDF>",
    )
    expected = {"drone-dji:One": "1", "drone-dji:Two": "2", "drone-dji:Three": "x,y"}
    assert parse_xmp(b"junk" + packet + b"\0\0") == expected
