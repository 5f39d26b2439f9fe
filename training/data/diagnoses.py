"""Samples for the leaf classifier, drawn so that neither background nor source tells the class."""

from collections import defaultdict

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from maizewatch.core.arrays import Pixels
from maizewatch.core.diagnosis import Diagnosis
from maizewatch.core.pixels import resize
from maizewatch.training.data.augment import degraded, pick, random_framing, relit, turned
from maizewatch.training.data.backdrops import (
    Backdrops,
    blade_silhouette,
    blend,
    cut_out_silhouette,
    plain,
)
from maizewatch.training.data.collection import Collection
from maizewatch.training.data.samples import Sample
from maizewatch.training.datasets.example import Example, Split

CLASSES = tuple(Diagnosis)


def one_of(*diagnoses: Diagnosis) -> NDArray[np.bool_]:
    """A label: which of the classes would be right."""
    return np.array([diagnosis in diagnoses for diagnosis in CLASSES])


class DiagnosisSamples:
    def __init__(
        self, collection: Collection, split: Split, size: int, as_taken_chance: float = 0
    ) -> None:
        self._size, self._as_taken_chance = size, as_taken_chance
        self._backdrops = Backdrops(collection, split)
        groups: dict[object, list[Example]] = defaultdict(list)
        for photo in collection.of(split).diagnosed():
            groups[photo.source, photo.diagnosis].append(photo)
        self._groups = list(groups.values())
        # Small groups (the field photos) are drawn far more often than their share.
        weights = np.array([len(photos) for photos in self._groups]) ** 0.3
        self._chances = weights / weights.sum()

    def __call__(self, rng: Generator) -> Sample:
        if rng.random() < 0.04:  # no leaf to diagnose
            draw = pick(rng, (plain, self._backdrops.canopy))
            pixels = degraded(rng, relit(rng, draw(rng, self._size)))
            return {"pixels": pixels, "allowed": one_of(Diagnosis.UNSURE)}
        group = self._groups[rng.choice(len(self._groups), p=self._chances)]
        return self.of(rng, pick(rng, group))

    def of(self, rng: Generator, photo: Example) -> Sample:
        diagnosis, source = photo.diagnosis or Diagnosis.UNSURE, photo.pixels()
        # Any crop may lose the lesion that the label is for. But a black ground is always swapped.
        if rng.random() < self._as_taken_chance and cut_out_silhouette(source) is None:
            pixels = turned(resize(source, (self._size,) * 2), int(rng.integers(8)))
        else:
            pixels = degraded(rng, relit(rng, self._leaf(rng, source, diagnosis)))
        return {"pixels": pixels, "allowed": one_of(diagnosis)}

    def _leaf(self, rng: Generator, source: Pixels, diagnosis: Diagnosis) -> Pixels:
        # A close crop could leave the only lesion out, so only healthy leaves get one.
        closest = 2.2 if diagnosis is Diagnosis.HEALTHY else 1.5
        framing = random_framing(rng, source, self._size, zoom=(0.8, closest))
        pixels = framing.pixels(source)
        opacity = cut_out_silhouette(pixels)
        if opacity is None and diagnosis.is_answer and rng.random() < 0.35:
            opacity = blade_silhouette(rng, self._size, width=(0.55, 1.0))
        if opacity is None or rng.random() < 0.1:
            return pixels
        black = rng.random() < 0.15
        backdrop = np.zeros_like(pixels) if black else self._backdrops.any(rng, self._size)
        if rng.random() < 0.3:  # from farther away
            matrix = cv2.getRotationMatrix2D((self._size / 2,) * 2, 0, rng.uniform(0.7, 1.0))
            pixels = np.asarray(cv2.warpAffine(pixels, matrix, (self._size,) * 2))
            opacity = np.asarray(cv2.warpAffine(opacity, matrix, (self._size,) * 2))
        return blend(pixels, backdrop, opacity)
