"""Scores a bundle: each network on its own, and the diagnoses as `scan` gives them."""

from pathlib import Path
from typing import Any

from maizewatch.core.diagnosis import Diagnosis
from maizewatch.core.records import Observation
from maizewatch.core.settings import Settings
from maizewatch.inference.analyzer import Analyzer
from maizewatch.inference.runtimes import count_cores
from maizewatch.ingest.photo import read_photo
from maizewatch.training.data.collection import Collection, Split
from maizewatch.training.scoring.classifier import score_answers
from maizewatch.training.scoring.roles import SCORERS


def evaluate(settings: Settings, collection: Collection, split: Split) -> dict[str, Any]:
    analyzer = Analyzer.from_settings(settings, count_cores())
    bundle, runtime = analyzer.bundle, analyzer.runtime

    def diagnose(path: Path) -> tuple[Diagnosis, float]:
        (outcome,) = analyzer.analyse([read_photo(path)])
        if not isinstance(outcome, Observation):
            raise outcome
        return outcome.findings.diagnosis or Diagnosis.UNSURE, outcome.findings.confidence or 0

    report: dict[str, Any] = {"model": bundle.version, "runtime": runtime.name, "split": split}
    for role, scorer in SCORERS.items():
        network, card = runtime.load(bundle, role), bundle.manifest.card(role)
        report[role] = scorer.score(network, card, collection, split)
    return report | {"scan": score_answers(diagnose, collection, split)}
