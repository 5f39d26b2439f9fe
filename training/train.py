"""A training run from end to end: check the data, train on Ray, and write a bundle."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import torch

from maizewatch.core.errors import MaizewatchError
from maizewatch.inference.bundle import MANIFEST_FILE, Bundle
from maizewatch.inference.cluster import local_cluster
from maizewatch.inference.networks import catalog
from maizewatch.training.data.collection import Collection
from maizewatch.training.loop import WEIGHTS_FILE, Plan, save_weights
from maizewatch.training.publish import publish
from maizewatch.training.recipes import RECIPES


def train(
    plan: Plan,
    base: Bundle,
    out: Path,
    runs: Path,
    narrate: Callable[[str], None],
    *,
    workers: int,
    threads: int,
) -> Bundle:
    """Train the plan's network afresh, and publish it. `runs` keeps the checkpoints."""
    if (
        out.exists()
        and not (out / MANIFEST_FILE).exists()
        and (out.is_file() or any(out.iterdir()))
    ):
        raise MaizewatchError(f"--out {out}: expected a new or empty folder, or a bundle")
    recipe, collection = RECIPES[plan.architecture], Collection(plan.data)
    for split in ("train", "val"):  # missing data shows now, and not after an hour
        recipe.samples(collection, split, recipe.sample_size)

    with tempfile.TemporaryDirectory() as temporary:
        initial = Path(temporary, WEIGHTS_FILE)
        torch.manual_seed(plan.seed)
        save_weights(catalog.build(plan.architecture, download=True), initial)
        with local_cluster():
            from maizewatch.training.job import run_job

            weights = run_job(plan, initial, runs, narrate, workers=workers, threads=threads)
    narrate("Exporting, and calibrating on the val split")
    return publish(plan, weights, _command(plan, workers), base, out)


def _command(plan: Plan, workers: int) -> str:
    return (
        f"maizewatch train {RECIPES[plan.architecture].role.kind} --data DATA "
        f"--architecture {plan.architecture} --epochs {plan.epochs} "
        f"--epoch-size {plan.epoch_size} --workers {workers}"
    )
