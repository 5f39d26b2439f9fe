import numpy as np
import pytest

from maizewatch.core.diagnosis import Diagnosis
from maizewatch.inference.bundle import SHIPPED, Bundle
from maizewatch.inference.detections import Detections
from maizewatch.inference.leaf import LeafClassifier, LeafEvidence, Opinion, leaf_findings
from tests.support.photos import leafy


@pytest.mark.parametrize(
    ("classified", "lesion_share", "leaf_share", "diagnosis", "severity_pct"),
    [
        ("rust", 0.1, 0.4, "rust", 25),
        ("rust", 0.01, 0.02, "rust", None),
        ("rust", 0, 0.4, "unsure", None),
        ("healthy", 0.002, 0.4, "healthy", 0),
        ("healthy", 0.1, 0.4, "unsure", None),
        ("fall_armyworm", 0, 0.4, "fall_armyworm", None),
        ("not_maize", 0.1, 0.4, "not_maize", None),
        ("unsure", 0.1, 0.4, "unsure", None),
    ],
)
def test_the_mask_checks_the_classifier_and_gives_the_severity(
    classified, lesion_share, leaf_share, diagnosis, severity_pct
):
    evidence = LeafEvidence(
        Detections(np.zeros((0, 4)), np.zeros(0)), 320, lesion_share, leaf_share
    )
    findings = leaf_findings(Opinion(Diagnosis(classified), 0.9), evidence, (800, 600))
    assert (findings.diagnosis, findings.severity_pct) == (diagnosis, severity_pct)
    assert (
        (findings.confidence is None) == (findings.message is not None) == (diagnosis == "unsure")
    )


def test_armyworm_needs_more_confidence_since_the_mask_cannot_check_it():
    evidence = LeafEvidence(Detections(np.zeros((0, 4)), np.zeros(0)), 320, 0.02, 0.4)
    answers = [
        leaf_findings(Opinion(d, 0.6), evidence, (8, 6))
        for d in (Diagnosis.FALL_ARMYWORM, Diagnosis.RUST)
    ]
    assert [findings.diagnosis for findings in answers] == ["unsure", "rust"]


def findings_given(chances, lesion_share=0.1, pixels=None):
    """Of a network that gives those probabilities, for a picture like its prototypes."""
    bundle = Bundle.open(SHIPPED / "default")
    card, memory = bundle.manifest.classifier, bundle.correction()
    logits = np.log([chances.get(diagnosis, 1e-4) for diagnosis in card.classes])
    features = memory.prototypes[memory.prototype_logits[:, 1].argmax()]
    card = card.model_copy(update={"temperature": 1, "min_confidence": 0.6})
    classifier = LeafClassifier(lambda _: [[logits, features]], card, memory)
    (opinion,) = classifier.diagnose([leafy() if pixels is None else pixels])
    evidence = LeafEvidence(Detections(np.zeros((0, 4)), np.zeros(0)), 320, lesion_share, 0.4)
    return leaf_findings(opinion, evidence, (8, 6))


TORN = {"gray_leaf_spot": 0.52, "northern_leaf_blight": 0.46, "healthy": 0.02}


def test_a_leaf_with_one_of_two_fungi_is_unsure_and_both_are_named():
    findings = findings_given(TORN)
    assert findings.diagnosis == "unsure"
    assert "gray leaf spot or northern leaf blight" in findings.message


@pytest.mark.parametrize(
    "case",
    [
        {"chances": {"gray_leaf_spot": 0.52, "healthy": 0.48}},
        {"chances": {"gray_leaf_spot": 0.4, "rust": 0.32, "healthy": 0.28}},
        {"chances": TORN, "lesion_share": 0},
        {"chances": TORN, "pixels": np.full((64, 64, 3), (150, 95, 65), np.uint8)},
    ],
)
def test_no_fungus_is_suggested_where_there_may_be_none(case):
    findings = findings_given(**case)
    assert findings.diagnosis == "unsure"
    assert "photograph one leaf" in findings.message
