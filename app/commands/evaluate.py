import json
from typing import Annotated, Literal

import typer

from maizewatch.commands.flags import require_extra, with_settings
from maizewatch.commands.train import TRAIN_PACKAGES, Data
from maizewatch.core.settings import Settings


@with_settings("models", "device", "home")
def evaluate(
    settings: Settings,
    data: Data,
    split: Annotated[Literal["val", "test"], typer.Option(help="The images to score on.")] = "test",
) -> None:
    """Score a bundle's networks as they are served, and print the scores as JSON.

    Example: maizewatch evaluate --data images/ --models paper
    """
    require_extra("train", *TRAIN_PACKAGES)
    from maizewatch.inference.bundle import Bundle
    from maizewatch.inference.runtimes import choose_runtime, count_cores
    from maizewatch.training.data.collection import Collection
    from maizewatch.training.scoring.roles import SCORERS

    bundle = Bundle.find(settings.models, settings.home)
    runtime = choose_runtime(settings.device, count_cores())
    scores = {
        role: scorer.score(
            runtime.load(bundle, role), bundle.manifest.card(role), Collection(data), split
        )
        for role, scorer in SCORERS.items()
    }
    run = {"model": bundle.version, "runtime": runtime.name, "split": split}
    print(json.dumps({**run, **scores}, indent=2))
