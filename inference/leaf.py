"""Leaf views: a diagnosis, lesion boxes, and the share of the leaf that is diseased."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from maizewatch.core.arrays import Floats, Pixels
from maizewatch.core.diagnosis import Diagnosis
from maizewatch.core.pixels import resize
from maizewatch.core.records import Findings, View
from maizewatch.inference.bundle import ClassifierCard, LeafDetectorCard
from maizewatch.inference.correction import ClassifierCorrection
from maizewatch.inference.detections import Detections, detect
from maizewatch.inference.runtimes import Network

MAX_IOU = 0.4
# Shares of the picture that lesions cover.
MAX_HEALTHY_SHARE = 0.015
MIN_DISEASED_SHARE = 0.0005
# The mask cannot check armyworm, and clutter can look like it. `val` photos of it score higher.
MIN_ARMYWORM_CONFIDENCE = 0.75
MIN_GREEN_SHARE = 0.01
MIN_PAIR_CONFIDENCE = 0.85
MIN_LEAF_SHARE = 0.05  # with less leaf in the picture, a percentage of it means nothing


@dataclass(frozen=True)
class LeafEvidence:
    """What the detector saw, with boxes in its own square input."""

    lesions: Detections
    size_px: int
    lesion_share: float
    leaf_share: float


@dataclass(frozen=True)
class Opinion:
    """The classifier's answer, before the mask has checked it."""

    diagnosis: Diagnosis
    confidence: float
    torn_between: tuple[Diagnosis, ...] = ()  # where it is sure of a fungus, but not of which


@dataclass(frozen=True)
class LeafDetector:
    network: Network
    card: LeafDetectorCard

    def examine(self, photos: Sequence[Pixels], min_score: float | None) -> list[LeafEvidence]:
        size = self.card.size_px
        min_score = self.card.min_score if min_score is None else min_score
        evidence = []
        for *box_maps, masks in self.network([resize(photo, (size, size)) for photo in photos]):
            lesion, leaf = (cv2.resize(logits, (size, size)) > 0 for logits in masks)
            lesions = detect(box_maps, self.card.levels, min_score, MAX_IOU)
            evidence.append(
                LeafEvidence(lesions, size, float(lesion.mean()), float((lesion | leaf).mean()))
            )
        return evidence


@dataclass(frozen=True)
class LeafClassifier:
    network: Network
    card: ClassifierCard
    correction: ClassifierCorrection

    def examine(self, photos: Sequence[Pixels]) -> tuple[Floats, Floats]:
        """Logits and features."""
        size = self.card.size_px
        outputs = self.network([resize(photo, (size, size)) for photo in photos])
        # One at a time, since a matrix product rounds differently in batches of other sizes.
        logits = [self.correction.applied(own, features) for own, features, *_ in outputs]
        return np.array(logits), np.array([features for _, features, *_ in outputs])

    def novelty(self, features: Floats) -> float:
        """How far a picture is from the nearest maize leaves that were learned, in spreads."""
        scene = np.s_[..., -self.card.scene_features :]
        gaps = (self._leaf_prototypes[scene] - features[scene]) / (
            self.correction.spread[scene] + 1e-6
        )
        return float(np.sqrt(np.square(gaps).mean(axis=1).min(initial=np.inf)))

    def diagnose(self, photos: Sequence[Pixels]) -> list[Opinion]:
        return list(map(self._opinion, photos, *self.examine(photos)))

    def _opinion(self, photo: Pixels, logits: Floats, features: Floats) -> Opinion:
        """The likeliest class and its calibrated probability, or `unsure`."""
        chances = softmax(logits / self.card.temperature)
        leaders = np.argsort(-chances)[:2]
        best, second = (self.card.classes[number] for number in leaders)
        confidence = float(chances.max())
        # A network that has seen only leaves takes bare ground for one large lesion.
        if best.is_answer and (
            self.novelty(features) > self.card.max_novelty or _green_share(photo) < MIN_GREEN_SHARE
        ):
            return Opinion(Diagnosis.UNSURE, confidence)
        if confidence >= self.card.min_confidence:
            return Opinion(best, confidence)
        is_torn = (
            best.is_fungal and second.is_fungal and chances[leaders].sum() > MIN_PAIR_CONFIDENCE
        )
        return Opinion(Diagnosis.UNSURE, confidence, (best, second) if is_torn else ())

    @cached_property
    def _leaf_prototypes(self) -> Floats:
        memory = self.correction
        classes = memory.applied(memory.prototype_logits, memory.prototypes).argmax(axis=1)
        return memory.prototypes[[self.card.classes[number].is_answer for number in classes]]


def _green_share(photo: Pixels) -> float:
    """From yellow-green to blue-green."""
    hsv = cv2.cvtColor(np.ascontiguousarray(photo[::4, ::4]), cv2.COLOR_RGB2HSV)
    return float(np.mean(cv2.inRange(hsv, np.array([24, 30, 30]), np.array([100, 255, 255])) > 0))


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def leaf_findings(opinion: Opinion, evidence: LeafEvidence, size_wh: tuple[int, int]) -> Findings:
    diagnosis, doubt = opinion.diagnosis, _doubt(opinion, evidence)
    lesions = evidence.lesions.rescaled((evidence.size_px,) * 2, size_wh).as_lesions()
    return Findings(
        view=View.LEAF,
        message=doubt,
        diagnosis=Diagnosis.UNSURE if doubt else diagnosis,
        confidence=None if doubt else round(opinion.confidence, 4),
        severity_pct=None if doubt else _severity_pct(diagnosis, evidence),
        lesion_share_of_image_pct=round(100 * evidence.lesion_share, 2),
        # On a leaf that both networks pass, a box is a fleck or a speck of soil.
        lesions=() if diagnosis is Diagnosis.HEALTHY and not doubt else lesions,
    )


def _doubt(opinion: Opinion, evidence: LeafEvidence) -> str | None:
    """Lesions look alike from any camera, where whole pictures do not: so the mask has a veto."""
    diagnosis, confidence = opinion.diagnosis, opinion.confidence
    if opinion.torn_between and evidence.lesion_share >= MIN_DISEASED_SHARE:
        names = " or ".join(fungus.label for fungus in opinion.torn_between)
        return f"it could be {names}, and a leaf can have both; look at its lesions"
    is_weak = diagnosis is Diagnosis.FALL_ARMYWORM and confidence < MIN_ARMYWORM_CONFIDENCE
    if diagnosis is Diagnosis.UNSURE or is_weak:
        return "photograph one leaf, sharp and filling the picture"
    if diagnosis is Diagnosis.HEALTHY and evidence.lesion_share > MAX_HEALTHY_SHARE:
        return "there are marks on the leaf, but not of a disease that the model knows"
    if diagnosis.is_fungal and evidence.lesion_share < MIN_DISEASED_SHARE:
        return "no lesion could be outlined; if there is one, photograph it from closer"
    return None


def _severity_pct(diagnosis: Diagnosis, evidence: LeafEvidence) -> float | None:
    if diagnosis is Diagnosis.HEALTHY:
        return 0
    # The mask was taught lesions, and not an armyworm's holes.
    if not diagnosis.is_fungal or evidence.leaf_share < MIN_LEAF_SHARE:
        return None
    return round(100 * evidence.lesion_share / evidence.leaf_share, 2)
