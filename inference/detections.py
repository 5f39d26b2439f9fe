"""From a detector's raw maps to boxes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from maizewatch.core.arrays import Floats
from maizewatch.core.records import Lesion
from maizewatch.inference.anchors import Level, decode_offsets

# Lower scores are noise, and there are so many that suppression would take minutes.
LOWEST_SCORE = 0.01
MAX_CANDIDATES = 10_000


@dataclass(frozen=True)
class Detections:
    xyxy: Floats
    scores: Floats

    @classmethod
    def join(cls, parts: Sequence["Detections"]) -> "Detections":
        """Best first."""
        xyxy, scores = np.vstack([p.xyxy for p in parts]), np.hstack([p.scores for p in parts])
        return cls(xyxy, scores).select(np.argsort(-scores, kind="stable"))

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def centres(self) -> Floats:
        return (self.xyxy[:, :2] + self.xyxy[:, 2:]) / 2

    def select(self, index: NDArray[Any] | slice) -> "Detections":
        return Detections(self.xyxy[index], self.scores[index])

    def rescaled(self, from_wh: tuple[int, int], to_wh: tuple[int, int]) -> "Detections":
        """For the same picture at another size, and cut to its edges."""
        scaled = self.xyxy * np.tile(np.divide(to_wh, from_wh), 2)
        clipped = scaled.clip(0, np.tile(to_wh, 2))
        thinnest = (clipped[:, 2:] - clipped[:, :2]).min(axis=1)
        return Detections(clipped, self.scores).select(thinnest > 0.1)

    def as_lesions(self, lat_lon: Floats | None = None) -> tuple[Lesion, ...]:
        places = [(None, None)] * len(self) if lat_lon is None else lat_lon.round(8).tolist()
        rows = zip(self.xyxy.round(1).tolist(), self.scores.round(4).tolist(), places, strict=True)
        return tuple(Lesion(xyxy=box, score=s, lat=lat, lon=lon) for box, s, (lat, lon) in rows)


def detect(
    box_maps: Sequence[Floats], levels: Sequence[Level], min_score: float, max_iou: float
) -> Detections:
    """Each map is (anchors × 5, rows, columns). Only cells that pass `min_score` are decoded."""
    min_score = min(max(min_score, LOWEST_SCORE), 1 - 1e-9)
    min_logit = np.log(min_score / (1 - min_score))
    parts = []
    for box_map, level in zip(box_maps, levels, strict=True):
        raw = box_map.reshape(-1, 5, *box_map.shape[1:])
        anchor, row, column = np.nonzero(raw[:, 4] >= min_logit)
        passed = raw[anchor, :, row, column].astype(float)
        cells, anchors_wh = np.column_stack([column, row]), np.array(level.anchors_wh)[anchor]
        centres, sizes = decode_offsets(passed, cells.astype(float), anchors_wh, level.stride)
        xyxy = np.hstack([centres - sizes / 2, centres + sizes / 2])
        parts.append(Detections(xyxy, sigmoid(passed[:, 4])))
    return suppress(Detections.join(parts).select(slice(MAX_CANDIDATES)), max_iou)


def suppress(detections: Detections, max_iou: float) -> Detections:
    """Greedy non-maximum suppression."""
    xywh = np.hstack([detections.xyxy[:, :2], detections.xyxy[:, 2:] - detections.xyxy[:, :2]])
    kept = cv2.dnn.NMSBoxes(xywh.tolist(), detections.scores.tolist(), 0, max_iou)
    return detections.select(np.asarray(kept, int))


def sigmoid(logits: Floats) -> Floats:
    return np.asarray((1 + np.tanh(logits / 2)) / 2)
