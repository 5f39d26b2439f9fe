"""The folder of images that the networks are trained on. docs/training.md gives its layout."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from maizewatch.core.arrays import Floats, Pixels
from maizewatch.core.diagnosis import Diagnosis
from maizewatch.core.errors import MaizewatchError
from maizewatch.core.pixels import resize

Split = Literal["train", "val", "test"]

CANOPY_VAL_SHARE = 0.2
CLOSE_UP_PX = 800


@dataclass(frozen=True)
class LeafPhoto:
    path: Path
    source: str
    diagnosis: Diagnosis


@dataclass(frozen=True)
class MaskedPhoto:
    path: Path

    def mask(self) -> Pixels:
        """One where there is a lesion, and zero elsewhere."""
        return (read_rgb(self._beside("masks", ".png"))[..., 0] > 127).astype(np.uint8)

    def boxes_xyxy(self) -> Floats:
        """The photo's YOLO labels, in pixels."""
        rows = np.array(self._beside("labels", ".txt").read_text().split(), float).reshape(-1, 5)
        centres, sizes = rows[:, 1:3], rows[:, 3:]
        height, width = read_rgb(self.path).shape[:2]
        corners = np.hstack([centres - sizes / 2, centres + sizes / 2])
        return np.asarray(corners * (width, height, width, height))

    def _beside(self, folder: str, suffix: str) -> Path:
        return self.path.parent.with_name(folder) / self.path.with_suffix(suffix).name


@dataclass(frozen=True)
class Collection:
    root: Path

    def leaves(self, split: Split) -> list[LeafPhoto]:
        photos = []
        for path in self._images(f"leaves/*/{split}/*"):
            if path.parent.name not in list(Diagnosis):
                raise MaizewatchError(
                    f"{path.parent}: not a known class; expected one of {', '.join(Diagnosis)}"
                )
            photos.append(LeafPhoto(path, path.parents[2].name, Diagnosis(path.parent.name)))
        return photos

    def leaves_of(self, split: Split, diagnosis: Diagnosis) -> list[Path]:
        return self._images(f"leaves/*/{split}/{diagnosis}")

    def lesions(self, crop: Literal["maize", "other_crops"], split: Split) -> list[MaskedPhoto]:
        return [MaskedPhoto(path) for path in self._images(f"lesions/{crop}/{split}/images")]

    def canopies(self, split: Split) -> list[Pixels]:
        """Drone frames at about 3 mm a pixel, taken to be free of disease.

        There are few, so the bottom of each training frame is kept from training as `val`.
        """
        if split == "test":
            return [_read_whole(path) for path in self._images("flights/full_size/test")]
        frames = [_read_whole(path) for path in self._images("flights/full_size/train")]
        parts = [np.split(f, [round(len(f) * (1 - CANOPY_VAL_SHARE))]) for f in frames]
        return [top if split == "train" else bottom for top, bottom in parts]

    def listing(self) -> list[tuple[str, int]]:
        """The name and size of each training file, to tell when the collection has changed."""
        files = (path for path in self.root.glob("*/*/train/**/*") if path.is_file())
        return sorted((str(path.relative_to(self.root)), path.stat().st_size) for path in files)

    def _images(self, folders: str) -> list[Path]:
        paths = sorted(
            path
            for path in self.root.glob(f"{folders}/*")
            if path.suffix.lower() in (".jpg", ".jpeg", ".png") and not path.name.startswith(".")
        )
        if not paths:
            raise MaizewatchError(
                f"{self.root}: no images in {folders}; docs/training.md gives the expected layout"
            )
        return paths


@lru_cache(maxsize=5000)
def read_rgb(path: Path) -> Pixels:
    """A close-up, shrunk to what samples need. It is shared between callers, and so read-only."""
    pixels = _read_whole(path)
    if (scale := CLOSE_UP_PX / max(pixels.shape)) < 1:
        height, width = (max(1, round(side * scale)) for side in pixels.shape[:2])
        pixels = resize(pixels, (width, height))
    pixels.flags.writeable = False
    return pixels


def _read_whole(path: Path) -> Pixels:
    pixels = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    if pixels is None:
        raise MaizewatchError(f"{path}: missing, or not a readable image")
    return np.asarray(pixels, np.uint8)
