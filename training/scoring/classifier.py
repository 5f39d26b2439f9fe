"""Diagnoses, source by source: an average would hide the few field photos."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from maizewatch.core.arrays import Floats
from maizewatch.core.diagnosis import Diagnosis
from maizewatch.core.records import Findings
from maizewatch.inference.leaf import softmax
from maizewatch.training.data.augment import turned
from maizewatch.training.data.collection import Collection
from maizewatch.training.datasets.example import Example, Split
from maizewatch.training.scoring.measures import calibration_error
from maizewatch.training.scoring.served import Served, batches

MIN_ANSWERED = 0.97  # the checks of novelty and of the mask take a few more
CONFIDENCE_RANGE = (0.5, 0.7)
NOVELTY_MARGIN = 1.05
TEMPERATURES = np.geomspace(0.25, 4, 81).round(3)
# With fewer, the live model's thresholds are a better guess than any that they could give.
MIN_PHOTOS, MIN_CLASSES = 100, 3


def calibrate(served: Served, collection: Collection) -> dict[str, Any]:
    """The likeliest temperature, then the highest threshold at which every source is answered."""
    photos = collection.of("val").leaves()
    if len(photos) < MIN_PHOTOS or len({photo.diagnosis for photo in photos}) < MIN_CLASSES:
        return {}
    # One of a few dozen photos would set the threshold by luck, so those are seen eight ways.
    counts = Counter(photo.source for photo in photos)
    views = [(p, way) for p in photos for way in range(8 if counts[p.source] < MIN_PHOTOS else 1)]
    photos, ways = [photo for photo, _ in views], [way for _, way in views]
    (logits, features), card = examine(served, photos, ways), served.classifier.card
    truths = np.array([card.classes.index(photo.diagnosis) for photo in photos])
    sources = np.array([photo.source for photo in photos])
    by_source = [sources == source for source in np.unique(sources)]

    def surprise(temperature: float) -> float:
        right = softmax(logits / temperature)[np.arange(len(truths)), truths]
        return float(sum(-np.log(right[own] + 1e-12).mean() for own in by_source))

    temperature = min(TEMPERATURES.tolist(), key=surprise)
    confidences = softmax(logits / temperature).max(axis=1)
    lowest = min(np.quantile(confidences[s], 1 - MIN_ANSWERED, method="lower") for s in by_source)
    threshold = round(float(np.clip(lowest, *CONFIDENCE_RANGE)), 3)
    novelties = np.array([served.classifier.novelty(own) for own in features])
    novelties *= [(photo.diagnosis or Diagnosis.UNSURE).is_answer for photo in photos]
    strangest = NOVELTY_MARGIN * max(np.quantile(novelties[own], 0.98) for own in by_source)
    limit = round(float(strangest), 3)
    return {"temperature": temperature, "min_confidence": threshold, "max_novelty": limit}


def score(served: Served, collection: Collection, split: Split) -> dict[str, float]:
    photos = collection.of(split).leaves()
    scores: Counter[str] = Counter()
    confidences, correct = [], []
    for photo, findings in zip(photos, served.findings(photos), strict=True):
        answer = answer_in(findings)
        scores[f"{photo.source}_photos"] += 1
        scores[f"{photo.source}_answered"] += answer is not Diagnosis.UNSURE
        scores[f"{photo.source}_correct"] += answer is photo.diagnosis is not Diagnosis.UNSURE
        if findings.confidence is not None:
            confidences.append(findings.confidence)
            correct.append(answer is photo.diagnosis)
    if not correct:
        return dict(scores)
    error = calibration_error(np.array(confidences), np.array(correct))
    return {**scores, "calibration_error": error}


def examine(
    served: Served, photos: Sequence[Example], ways: Sequence[int] | None = None
) -> tuple[Floats, Floats]:
    """The classifier's own logits and features. Ways 1 to 7 are turned or mirrored."""
    views = list(zip(photos, ways or [0] * len(photos), strict=True))
    parts = [
        served.classifier.examine([turned(photo.pixels(), way) for photo, way in batch])
        for batch in batches(views)
    ]
    logits, features = zip(*parts, strict=True)
    return np.vstack(logits), np.vstack(features)


def answer_in(findings: Findings) -> Diagnosis:
    return findings.diagnosis or Diagnosis.UNSURE
