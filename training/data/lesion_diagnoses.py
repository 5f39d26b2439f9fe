"""Classifier samples that also say where the lesions are.

Among field photos, one source has all the healthy leaves and another all the diseased ones. Crops
between the lesions of the one, and lesions pasted on the other, break that link.
"""

import numpy as np
from numpy.random import Generator

from maizewatch.core.arrays import Pixels
from maizewatch.core.diagnosis import Diagnosis
from maizewatch.training.data.augment import degraded, pick, relit
from maizewatch.training.data.backdrops import Backdrops, blade_silhouette, blend
from maizewatch.training.data.collection import Collection
from maizewatch.training.data.diagnoses import CLASSES, DiagnosisSamples, one_of
from maizewatch.training.data.leaf_lesions import UNKNOWN, LeafLesionSamples, framed
from maizewatch.training.data.samples import Sample, choose
from maizewatch.training.data.scenery import scenery
from maizewatch.training.datasets.example import Split

FUNGAL = [diagnosis for diagnosis in Diagnosis if diagnosis.is_fungal]
LOOK_ALIKES = (Diagnosis.NORTHERN_LEAF_BLIGHT, Diagnosis.GRAY_LEAF_SPOT)
PLAIN_SHARE = 0.002  # of the picture: with less, a lesion may or may not be seen


class LesionDiagnosisSamples:
    def __init__(self, collection: Collection, split: Split, size: int) -> None:
        self._size = size
        self._labelled = DiagnosisSamples(collection, split, size, as_taken_chance=0.4)
        self._lesions = LeafLesionSamples(collection, split, size)
        self._backdrops = Backdrops(collection, split)
        own = collection.of(split)
        self._maize, self._other_crops = own.masked_maize(), own.other_crops()
        self._look_alikes = [photo for name in LOOK_ALIKES for photo in own.diagnosed(name)]
        self._kinds = {
            "labelled": 0.45,
            "look-alike": 0.35 * bool(self._look_alikes),  # the other classes are soon learned
            "other crop": 0.025 * bool(self._other_crops),
            "pasted": 0.06 * bool(self._maize and own.leaves(Diagnosis.HEALTHY)),
            "masked": 0.065 * bool(self._maize),
            "between lesions": 0.05 * bool(self._maize),
            "scenery": 0.05,
            "leaf before scenery": 0.025,
        }

    def __call__(self, rng: Generator) -> Sample:
        match choose(rng, self._kinds):
            case "labelled":
                return self._unmasked(self._labelled(rng))
            case "look-alike":
                return self._unmasked(self._labelled.of(rng, pick(rng, self._look_alikes)))
            case "scenery":
                pixels = self._scenery(rng)
                return self._unmasked({"pixels": pixels, "allowed": one_of(Diagnosis.UNSURE)})
            case "leaf before scenery":
                leaf = self._labelled(rng)
                blade = blade_silhouette(rng, self._size, width=(0.5, 0.8))
                pixels = blend(np.asarray(leaf["pixels"], np.uint8), self._scenery(rng), blade)
                return self._unmasked(leaf | {"pixels": pixels})
            case "other crop":
                pixels, mask, _ = framed(rng, pick(rng, self._other_crops), self._size, (0.8, 2))
                allowed = [Diagnosis.NOT_MAIZE]
            case "pasted":
                pixels, mask, _ = self._lesions.healthy_leaf(rng, zoom=(0.9, 2.0))
                allowed = _judged_by(mask)
            case "masked":
                pixels, mask, _ = framed(rng, pick(rng, self._maize), self._size, (0.8, 2))
                allowed = _judged_by(mask)
            case _:
                photo = pick(rng, self._maize)
                crops = [framed(rng, photo, self._size, (2.2, 4)) for _ in range(4)]
                pixels, mask, _ = min(crops, key=lambda layers: int(layers[1].sum()))
                allowed = [*_judged_by(mask), Diagnosis.UNSURE]  # it may have missed the leaf
        pixels = degraded(rng, relit(rng, pixels))
        return {"pixels": pixels, "allowed": one_of(*allowed), "lesion_mask": mask}

    def _scenery(self, rng: Generator) -> Pixels:
        return degraded(rng, relit(rng, scenery(rng, self._backdrops, self._size)))

    def _unmasked(self, sample: Sample) -> Sample:
        value = 0 if sample["allowed"][CLASSES.index(Diagnosis.HEALTHY)] else UNKNOWN
        return sample | {"lesion_mask": np.full((self._size,) * 2, value, np.uint8)}


def _judged_by(mask: Pixels) -> list[Diagnosis]:
    """Masks name no disease, so any fungus is right."""
    share = mask.mean()
    return [*FUNGAL * bool(share), *[Diagnosis.HEALTHY] * bool(share < PLAIN_SHARE)]
