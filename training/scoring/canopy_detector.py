"""The canopy detector: false alarms on real frames, and recall on composites."""

import cv2
import numpy as np

from maizewatch.core.arrays import Pixels
from maizewatch.inference.bundle import CanopyDetectorCard
from maizewatch.inference.canopy import CanopyDetector
from maizewatch.training.data.augment import pick, recompressed
from maizewatch.training.data.canopy_lesions import blight_cuttings, paste_on_leaves
from maizewatch.training.data.collection import Collection, Split
from maizewatch.training.scoring.measures import hits

FRAME_PIXELS = 12e6
ALLOWED_PER_FRAME = 0.75
LOWEST_THRESHOLD = 0.3
PASTED_PER_FRAME = 250
MIN_IOU = 0.3  # lesions are a few pixels wide, so one pixel moves IoU a long way


def calibrate(detector: CanopyDetector, collection: Collection) -> CanopyDetectorCard:
    """The lowest threshold that keeps false alarms under ALLOWED_PER_FRAME. Mirroring adds data."""
    strips = collection.canopies("val")
    strips += [np.asarray(cv2.flip(strip, code)) for strip in strips for code in (-1, 0, 1)]
    scores = np.hstack([detector.find(strip, LOWEST_THRESHOLD).scores for strip in strips])
    allowed = int(ALLOWED_PER_FRAME * _frames(strips))
    first_refused = np.append(np.sort(scores)[::-1], [LOWEST_THRESHOLD] * (allowed + 1))[allowed]
    return detector.card.model_copy(update={"min_score": round(float(first_refused) + 0.001, 3)})


def score(detector: CanopyDetector, collection: Collection, split: Split) -> dict[str, float]:
    canopies, cuttings = collection.canopies(split), blight_cuttings(collection, split)
    rng = np.random.default_rng(0)
    pasted = recalled = 0
    for canopy in canopies:
        count = int(np.ceil(PASTED_PER_FRAME * _frames([canopy])))
        composite = canopy.copy()
        boxes = paste_on_leaves(rng, composite, [pick(rng, cuttings) for _ in range(count)])
        pasted += len(boxes)
        composite = recompressed(composite, quality=90)  # as real lesions would have been
        recalled += int(hits(detector.find(composite, None), boxes, MIN_IOU).sum())
    reported = sum(len(detector.find(canopy, None)) for canopy in canopies)
    return {
        "real_frames_of_12mp": _frames(canopies),
        "lesions_reported_per_real_frame": reported / _frames(canopies),
        "composite_lesions": pasted,
        "composite_recall": recalled / max(pasted, 1),
    }


def _frames(canopies: list[Pixels]) -> float:
    return sum(canopy.shape[0] * canopy.shape[1] for canopy in canopies) / FRAME_PIXELS
