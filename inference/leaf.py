"""Leaf views: a diagnosis, lesion boxes, and the share of the leaf that is diseased."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from maizewatch.core.arrays import Floats, Pixels
from maizewatch.core.diagnosis import Diagnosis
from maizewatch.core.pixels import resize
from maizewatch.core.records import Findings, View
from maizewatch.inference.bundle import ClassifierCard, LeafDetectorCard
from maizewatch.inference.detections import Detections, detect
from maizewatch.inference.runtimes import Network

MAX_IOU = 0.4
MIN_LEAF_SHARE = 0.05  # with less leaf in the picture, a percentage of it means nothing


@dataclass(frozen=True)
class LeafEvidence:
    """What the detector saw, with boxes in its own square input."""

    lesions: Detections
    size_px: int
    lesion_share: float
    leaf_share: float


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

    def logits(self, photos: Sequence[Pixels]) -> Floats:
        size = self.card.size_px
        return np.array([o[0] for o in self.network([resize(p, (size, size)) for p in photos])])

    def diagnose(self, photos: Sequence[Pixels]) -> list[tuple[Diagnosis, float]]:
        """The likeliest class and its calibrated probability, or `unsure` where that is low."""
        answers = []
        for chances in softmax(self.logits(photos) / self.card.temperature):
            confidence = float(chances.max())
            is_sure = confidence >= self.card.min_confidence
            best = self.card.classes[chances.argmax()]
            answers.append((best if is_sure else Diagnosis.UNSURE, confidence))
        return answers


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def leaf_findings(
    diagnosis: Diagnosis, confidence: float, evidence: LeafEvidence, size_wh: tuple[int, int]
) -> Findings:
    lesions = evidence.lesions.rescaled((evidence.size_px,) * 2, size_wh)
    # The mask was taught lesions, and not an armyworm's holes.
    measurable = diagnosis.is_answer and diagnosis is not Diagnosis.FALL_ARMYWORM
    severity_pct = None
    if measurable and evidence.leaf_share >= MIN_LEAF_SHARE:
        severity_pct = round(100 * evidence.lesion_share / evidence.leaf_share, 2)
    if diagnosis is not Diagnosis.HEALTHY and not severity_pct:
        severity_pct = None  # diseased, with no lesion outlined: unknown rather than zero
    is_unsure = diagnosis is Diagnosis.UNSURE
    return Findings(
        view=View.LEAF,
        message="photograph one leaf, sharp and filling the picture" if is_unsure else None,
        diagnosis=diagnosis,
        confidence=None if is_unsure else round(confidence, 4),
        severity_pct=severity_pct,
        lesion_share_of_image_pct=round(100 * evidence.lesion_share, 2),
        lesions=lesions.as_lesions(),
    )
