"""Which code calibrates and scores each network of a bundle."""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from maizewatch.inference.bundle import NetworkCard, Role
from maizewatch.inference.canopy import CanopyDetector
from maizewatch.inference.leaf import LeafClassifier, LeafDetector
from maizewatch.inference.runtimes import Network
from maizewatch.training.data.collection import Collection, Split
from maizewatch.training.scoring import canopy_detector, classifier, leaf_detector


@dataclass(frozen=True)
class Scorer:
    served_as: Callable[[Network, Any], Any]
    module: ModuleType

    def calibrate(self, network: Network, card: NetworkCard, collection: Collection) -> NetworkCard:
        calibrated: NetworkCard = self.module.calibrate(self.served_as(network, card), collection)
        return calibrated

    def score(
        self, network: Network, card: NetworkCard, collection: Collection, split: Split
    ) -> dict[str, float]:
        scores = self.module.score(self.served_as(network, card), collection, split)
        return {name: round(value, 4) for name, value in scores.items()}


SCORERS = {
    Role.LEAF_DETECTOR: Scorer(LeafDetector, leaf_detector),
    Role.CANOPY_DETECTOR: Scorer(CanopyDetector, canopy_detector),
    Role.CLASSIFIER: Scorer(LeafClassifier, classifier),
}
