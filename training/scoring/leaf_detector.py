"""The leaf detector, on real maize photos with lesion masks."""

import numpy as np
from scipy.stats import spearmanr

from maizewatch.core.diagnosis import Diagnosis
from maizewatch.inference.bundle import LeafDetectorCard
from maizewatch.inference.detections import LOWEST_SCORE, Detections
from maizewatch.inference.leaf import LeafDetector
from maizewatch.training.data.collection import Collection, MaskedPhoto, Split, read_rgb
from maizewatch.training.scoring.measures import average_precision, hits


def calibrate(detector: LeafDetector, collection: Collection) -> LeafDetectorCard:
    """The threshold with the best F1."""
    photos = collection.lesions("maize", "val")
    found, truths = _find(detector, photos)[0], [photo.boxes_xyxy() for photo in photos]
    scores = np.hstack([f.scores for f in found])
    matched = np.hstack([hits(f, truth, 0.5) for f, truth in zip(found, truths, strict=True)])

    def f1(threshold: float) -> float:
        kept = scores >= threshold
        return float(2 * matched[kept].sum() / (kept.sum() + sum(map(len, truths))))

    return detector.card.model_copy(update={"min_score": max(np.arange(5, 19) / 20, key=f1).item()})


def score(detector: LeafDetector, collection: Collection, split: Split) -> dict[str, float]:
    photos = collection.lesions("maize", split)
    (found, shares), truths = _find(detector, photos), [photo.boxes_xyxy() for photo in photos]
    true_shares = [photo.mask().mean() for photo in photos]
    healthy = collection.leaves_of(split, Diagnosis.HEALTHY)
    boxed = [len(detector.examine([read_rgb(path)], None)[0].lesions) > 0 for path in healthy]
    return {
        "photos": len(photos),
        "lesions": sum(map(len, truths)),
        "ap50": average_precision(found, truths),
        "share_rank_correlation": float(np.nan_to_num(spearmanr(shares, true_shares).statistic)),
        "share_median_error_points": 100
        * float(np.median(np.abs(np.subtract(shares, true_shares)))),
        "healthy_photos": len(healthy),
        "healthy_photos_with_a_box": sum(boxed),
    }


def _find(
    detector: LeafDetector, photos: list[MaskedPhoto]
) -> tuple[list[Detections], list[float]]:
    found, shares = [], []
    for pixels in (read_rgb(photo.path) for photo in photos):
        (seen,) = detector.examine([pixels], LOWEST_SCORE)
        found.append(seen.lesions.rescaled((seen.size_px,) * 2, (pixels.shape[1], pixels.shape[0])))
        shares.append(seen.lesion_share)
    return found, shares
