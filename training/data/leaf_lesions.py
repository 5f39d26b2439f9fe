"""Samples for the leaf detector: real masked photos, healthy leaves, and composites of both."""

import cv2
import numpy as np
from numpy.random import Generator

from maizewatch.core.arrays import Floats, Pixels
from maizewatch.core.diagnosis import Diagnosis
from maizewatch.training.data.augment import degraded, log_uniform, pick, random_framing, relit
from maizewatch.training.data.backdrops import Backdrops, blade_silhouette, blend
from maizewatch.training.data.collection import Collection, MaskedPhoto, Split, read_rgb
from maizewatch.training.data.pasting import Placement, cuttings_from, paste, vein_angle_deg
from maizewatch.training.data.samples import Sample, padded_boxes

UNKNOWN = 255  # in a leaf mask: no label for this pixel
MIN_LESION_AREA_PX = 20

Layers = tuple[Pixels, Pixels, Pixels]  # the picture, its lesion mask and its leaf mask


class LeafLesionSamples:
    def __init__(self, collection: Collection, split: Split, size: int) -> None:
        self._size = size
        self._maize = collection.lesions("maize", split)
        self._other_crops = collection.lesions("other_crops", split)
        self._healthy = collection.leaves_of(split, Diagnosis.HEALTHY)
        self._cuttings = cuttings_from(self._maize)
        self._backdrops = Backdrops(collection, split)

    def __call__(self, rng: Generator) -> Sample:
        kind = rng.random()
        if kind < 0.45:
            pixels, lesion, leaf = self._masked(rng, pick(rng, self._maize), zoom=(0.8, 2.2))
        elif kind < 0.68:
            pixels, lesion, leaf = self._masked(rng, pick(rng, self._other_crops), zoom=(0.8, 2.2))
        elif kind < 0.76:
            layers = self._masked(rng, pick(rng, self._maize), zoom=(1.2, 2.2))
            pixels, lesion, leaf = self._on_backdrop(rng, layers)
        elif kind < 0.88:
            pixels, lesion, leaf = self._on_backdrop(rng, self._healthy_leaf(rng, zoom=(1.5, 2.5)))
        else:
            pixels, lesion, leaf = self._healthy_leaf(rng, zoom=(0.9, 2.0))
        return {
            "pixels": degraded(rng, relit(rng, pixels)),
            "boxes": padded_boxes(component_boxes(lesion)),
            "lesion_mask": lesion,
            "leaf_mask": leaf,
        }

    def _masked(self, rng: Generator, photo: MaskedPhoto, zoom: tuple[float, float]) -> Layers:
        source = read_rgb(photo.path)
        framing = random_framing(rng, source, self._size, zoom)
        lesion = framing.labels(photo.mask())
        # All that a lesion mask tells of the leaf is that it surrounds the lesions.
        near_lesion = cv2.dilate(lesion, np.ones((7, 7), np.uint8))
        return framing.pixels(source), lesion, np.where(near_lesion, 1, UNKNOWN).astype(np.uint8)

    def _healthy_leaf(self, rng: Generator, zoom: tuple[float, float]) -> Layers:
        """Half of them get pasted lesions, so that the photo's source does not tell its health."""
        source = read_rgb(pick(rng, self._healthy))
        pixels = random_framing(rng, source, self._size, zoom).pixels(source)
        lesion = np.zeros(pixels.shape[:2], np.uint8)
        middle = self._size // 2
        angle_deg = vein_angle_deg(pixels, (middle, middle), middle // 2)
        for _ in range(rng.integers(1, 9) * rng.integers(2)):
            cutting = pick(rng, self._cuttings)
            width, length = np.array(cutting.opacity.shape) * log_uniform(rng, 0.6, 1.4)
            x, y = rng.integers(middle // 3, self._size - middle // 3, 2).tolist()
            if pasted := paste(rng, pixels, cutting, Placement((x, y), length, width, angle_deg)):
                region, mask = pasted
                lesion[region] |= mask
        return pixels, lesion, np.full_like(lesion, UNKNOWN)

    def _on_backdrop(self, rng: Generator, layers: Layers) -> Layers:
        """Takes a close crop to be all leaf. These composites are the only full leaf masks."""
        pixels, lesion, _ = layers
        opacity = blade_silhouette(rng, self._size, width=(0.3, 0.9))
        leaf = (opacity > 0.5).astype(np.uint8)
        return blend(pixels, self._backdrops.any(rng, self._size), opacity), lesion & leaf, leaf


def component_boxes(mask: Pixels) -> Floats:
    """A box round each connected part of the mask, as the data set's own labels are made."""
    stats = np.asarray(cv2.connectedComponentsWithStats(mask)[2][1:], np.float32)
    stats = stats[stats[:, cv2.CC_STAT_AREA] >= MIN_LESION_AREA_PX]
    return np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])
