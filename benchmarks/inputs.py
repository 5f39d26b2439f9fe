"""The photos that are timed."""

from dataclasses import replace
from itertools import cycle
from pathlib import Path

import cv2

from maizewatch.simulation.farm import Outbreak
from tests.support.photos import BLIGHTED_FARM, drone_photo, encode, leafy

SHARED = Path(__file__).parents[2] / "shared" / "data"
TWELVE_MP = (4000, 3000)


def write_copies(folder, photos, count):
    """Each copy ends in other bytes, so that it is a new frame and nothing is saved by repeats."""
    folder.mkdir()
    for number, photo in zip(range(count), cycle(photos)):
        (folder / f"{number:04d}.jpg").write_bytes(photo + f"{folder.name} {number}".encode())
    return folder


def simulated_frames(lesions_per_m2, size_wh=TWELVE_MP):
    farm = replace(BLIGHTED_FARM, outbreaks=(Outbreak(0, 0, 1000, lesions_per_m2),))
    return [drone_photo(east_m, farm=farm, size_wh=size_wh) for east_m in (0, 20)]


def drone_frames():
    """What they are, and their bytes."""
    real = sorted(SHARED.glob("flights/full_size/test/*"))
    if real:
        return "real", [path.read_bytes() for path in real]
    return "simulated", simulated_frames(0)


def phone_photos():
    real = sorted(SHARED.glob("leaves/plantdoc/test/*/*"))[::13]
    pictures = [cv2.imread(str(path), cv2.IMREAD_COLOR_RGB) for path in real] or [leafy()]
    enlarged = [
        encode(cv2.resize(pixels, TWELVE_MP, interpolation=cv2.INTER_CUBIC)) for pixels in pictures
    ]
    return "real, enlarged" if real else "simulated", enlarged
