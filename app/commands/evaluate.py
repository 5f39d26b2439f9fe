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
    from maizewatch import evaluation
    from maizewatch.training.data.collection import Collection

    print(json.dumps(evaluation.evaluate(settings, Collection(data), split), indent=2))
