"""The leaf classifier, source by source: an average would hide the few field photos."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

from maizewatch.core.diagnosis import Diagnosis
from maizewatch.inference.bundle import ClassifierCard
from maizewatch.inference.leaf import LeafClassifier, softmax
from maizewatch.training.data.collection import Collection, LeafPhoto, Split, read_rgb
from maizewatch.training.scoring.measures import calibration_error

MIN_ANSWERED = 0.95
CONFIDENCE_RANGE = (0.5, 0.7)


def calibrate(classifier: LeafClassifier, collection: Collection) -> ClassifierCard:
    """The likeliest temperature, then the highest threshold at which every source is answered."""
    logits, labels = [], []
    for photos in _by_source(collection, "val").values():
        logits.append(np.vstack([classifier.logits([read_rgb(photo.path)]) for photo in photos]))
        labels.append([classifier.card.classes.index(photo.diagnosis) for photo in photos])

    def surprise(temperature: float) -> float:
        chances = (softmax(x / temperature) for x in logits)
        truths = (p[np.arange(len(p)), y] for p, y in zip(chances, labels, strict=True))
        return float(sum(-np.log(p + 1e-12).mean() for p in truths))

    temperature = min(np.geomspace(0.25, 4, 81).round(3).tolist(), key=surprise)
    confidences = (softmax(x / temperature).max(axis=1) for x in logits)
    threshold = min(np.quantile(c, 1 - MIN_ANSWERED, method="lower") for c in confidences)
    threshold = round(float(np.clip(threshold, *CONFIDENCE_RANGE)), 3)
    return classifier.card.model_copy(
        update={"temperature": temperature, "min_confidence": threshold}
    )


def score(classifier: LeafClassifier, collection: Collection, split: Split) -> dict[str, float]:
    return score_answers(lambda path: classifier.diagnose([read_rgb(path)])[0], collection, split)


def score_answers(
    diagnose: Callable[[Path], tuple[Diagnosis, float]], collection: Collection, split: Split
) -> dict[str, float]:
    scores: dict[str, float] = {}
    judged = []
    for source, photos in _by_source(collection, split).items():
        answers = [(diagnose(photo.path), photo.diagnosis) for photo in photos]
        given = [(sure, d is truth) for (d, sure), truth in answers if d is not Diagnosis.UNSURE]
        scores[f"{source}_photos"] = len(photos)
        scores[f"{source}_answered"] = len(given)
        scores[f"{source}_correct"] = sum(correct for _, correct in given)
        judged += given
    if judged:
        confidences, correct = map(np.array, zip(*judged, strict=True))
        scores["calibration_error"] = round(calibration_error(confidences, correct), 4)
    return scores


def _by_source(collection: Collection, split: Split) -> dict[str, list[LeafPhoto]]:
    sources = defaultdict(list)
    for photo in collection.leaves(split):
        sources[photo.source].append(photo)
    return sources
