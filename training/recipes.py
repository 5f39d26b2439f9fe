"""The presets: each names an architecture, its samples, its objective and its schedule."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from maizewatch.inference.bundle import Role
from maizewatch.training import objectives
from maizewatch.training.data.canopy_lesions import CanopyLesionSamples
from maizewatch.training.data.collection import Collection
from maizewatch.training.data.diagnoses import DiagnosisSamples
from maizewatch.training.data.leaf_lesions import LeafLesionSamples
from maizewatch.training.data.lesion_diagnoses import LesionDiagnosisSamples
from maizewatch.training.data.samples import Draw
from maizewatch.training.datasets.example import Split


@dataclass(frozen=True)
class Recipe:
    role: Role
    architecture: str
    samples: Callable[[Collection, Split, int], Draw]
    objective: objectives.Objective
    sample_size: int
    served_size: int | None  # None where it takes images of any size
    batch_size: int  # for each worker
    learning_rate: float
    epochs: int
    epoch_size: int | None = 4096  # samples are drawn without end. None is one for each picture
    weight_decay: float = 0.05
    decoupled_decay: bool = True  # AdamW, or else plain Adam
    int8: bool = False

    def adapting(self) -> "Recipe":
        """For teaching the live model more, without losing what it knows."""
        shorter = replace(self, epochs=8, epoch_size=512)
        if self.role is not Role.CLASSIFIER:
            return replace(shorter, learning_rate=min(self.learning_rate, 6e-4))
        return replace(
            shorter,
            samples=DiagnosisSamples,
            objective=objectives.corrected_diagnoses,
            batch_size=16,
            learning_rate=8e-3,
        )


_MFF_CNN = Recipe(
    Role.LEAF_DETECTOR,
    "mff_cnn",
    LeafLesionSamples,
    objectives.leaf_lesions,
    sample_size=256,
    served_size=320,
    batch_size=16,
    learning_rate=3e-3,
    epochs=60,
)
_MULTIPATH = Recipe(
    Role.CLASSIFIER,
    "multipath",
    DiagnosisSamples,
    partial(objectives.diagnoses, adversarial=0.125),
    sample_size=192,
    served_size=192,
    batch_size=32,
    learning_rate=1.5e-3,
    epochs=26,
)
PRESETS = {
    "mff_cnn": _MFF_CNN,
    "mff_cnn_wide": replace(_MFF_CNN, architecture="mff_cnn_wide"),
    "mff_cnn_plain": replace(_MFF_CNN, architecture="mff_cnn_plain"),
    "detector_paper": replace(
        _MFF_CNN, sample_size=640, served_size=640, learning_rate=1e-5, epochs=300, epoch_size=None
    ),
    "canopy_net": Recipe(
        Role.CANOPY_DETECTOR,
        "canopy_net",
        CanopyLesionSamples,
        objectives.canopy_lesions,
        sample_size=128,
        served_size=None,
        batch_size=32,
        learning_rate=4e-3,
        epochs=180,
        int8=True,
    ),
    "lesion_vit": Recipe(
        Role.CLASSIFIER,
        "lesion_vit",
        LesionDiagnosisSamples,
        objectives.diagnoses_and_patches,
        sample_size=224,
        served_size=224,
        batch_size=16,
        learning_rate=2e-3,
        epochs=32,
        int8=True,
    ),
    "multipath": _MULTIPATH,
    "multipath_plain": replace(_MULTIPATH, objective=objectives.diagnoses),
    "multipath_large": replace(
        _MULTIPATH, architecture="multipath_large", sample_size=224, served_size=224
    ),
    "classifier_paper": replace(
        _MULTIPATH,
        architecture="multipath_large",
        objective=partial(objectives.diagnoses, adversarial=1),
        sample_size=224,
        served_size=224,
        learning_rate=8e-5,
        epochs=200,
        epoch_size=None,
        weight_decay=4e-5,
        decoupled_decay=False,
    ),
}
