"""Puts a trained network into a bundle: exported, calibrated on `val`, and scored there."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from filelock import FileLock

from maizewatch.inference.bundle import (
    MANIFEST_FILE,
    Bundle,
    CanopyDetectorCard,
    ClassifierCard,
    LeafDetectorCard,
    Manifest,
    NetworkCard,
    Role,
    Training,
    file_sha256,
    onnx_path,
    weights_path,
)
from maizewatch.inference.networks import catalog
from maizewatch.inference.runtimes import count_cores
from maizewatch.inference.runtimes.on_openvino import OpenVinoRuntime
from maizewatch.training import export
from maizewatch.training.data.canopy_lesions import GSD_MM
from maizewatch.training.data.collection import Collection
from maizewatch.training.data.diagnoses import CLASSES
from maizewatch.training.loop import Plan
from maizewatch.training.recipes import RECIPES
from maizewatch.training.scoring.roles import SCORERS

QUANTISATION_SAMPLES = 96
QUANTISATION_SIZE_PX = 256


def publish(plan: Plan, weights: Path, command: str, base: Bundle, out: Path) -> Bundle:
    """Put this network into the bundle at `out`, which starts as a copy of `base` if it is new."""
    role = RECIPES[plan.architecture].role
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        card = package_network(plan, weights, command, Path(temporary))
        # Another job may have written its network here while this one trained.
        with FileLock(out.absolute().with_name(f".{out.absolute().name}.lock")):
            if not (out / MANIFEST_FILE).exists():
                for kept in Role:
                    _copy_network(kept, base.folder, out)
                shutil.copyfile(base.folder / MANIFEST_FILE, out / MANIFEST_FILE)
            manifest = Manifest.model_validate(dict(Bundle.open(out).manifest) | {role.value: card})
            _copy_network(role, Path(temporary), out)
            (out / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=2) + "\n", "utf-8")
            return Bundle.open(out)


def _copy_network(role: Role, source: Path, target: Path) -> None:
    for path in (weights_path, onnx_path):
        shutil.copyfile(path(source, role), path(target, role))


def package_network(plan: Plan, weights: Path, command: str, folder: Path) -> NetworkCard:
    """Write the network's two files into `folder`, and return its entry for the manifest."""
    recipe, collection = RECIPES[plan.architecture], Collection(plan.data)
    compact, exported = weights_path(folder, recipe.role), onnx_path(folder, recipe.role)
    export.save_compact_weights(catalog.load(plan.architecture, weights), compact)
    network = catalog.load(plan.architecture, compact)
    model = export.to_onnx(network, recipe.served_size)
    if recipe.role is Role.CANOPY_DETECTOR:
        # Only this network's time matters: it sees a hundred times the pixels of the others.
        draw, rng = (
            recipe.samples(collection, "train", QUANTISATION_SIZE_PX),
            np.random.default_rng(0),
        )
        examples = [np.asarray(draw(rng)["pixels"], np.uint8) for _ in range(QUANTISATION_SAMPLES)]
        onnx.save(export.quantise(model, examples), exported)
    else:
        onnx.save(export.halve_weights(model), exported)

    training = Training(command=command, data=recipe.data, val_scores={})
    common: dict[str, Any] = {
        "architecture": plan.architecture,
        "onnx_sha256": file_sha256(exported),
        "training": training,
    }
    draft: NetworkCard
    match recipe.role:
        case Role.LEAF_DETECTOR:
            draft = LeafDetectorCard(
                **common, size_px=recipe.served_size, levels=network.levels, min_score=0
            )
        case Role.CANOPY_DETECTOR:
            draft = CanopyDetectorCard(**common, gsd_mm=GSD_MM, levels=network.levels, min_score=0)
        case Role.CLASSIFIER:
            draft = ClassifierCard(
                **common,
                size_px=recipe.served_size,
                classes=CLASSES,
                temperature=1,
                min_confidence=0,
            )

    scorer, served = SCORERS[recipe.role], OpenVinoRuntime(count_cores()).compile(exported)
    card = scorer.calibrate(served, draft, collection)
    scores = scorer.score(served, card, collection, "val")
    return card.model_copy(update={"training": training.model_copy(update={"val_scores": scores})})
