from pathlib import Path
from typing import Annotated

import typer

from maizewatch.commands.flags import require_extra, with_settings
from maizewatch.commands.terminal import say
from maizewatch.core.errors import MaizewatchError
from maizewatch.core.settings import Settings

Data = Annotated[
    Path,
    typer.Option(help="The images, laid out as in docs/training.md.", exists=True, file_okay=False),
]
TRAIN_PACKAGES = ("torch", "ray", "nncf", "pycocotools")

app = typer.Typer(help="Train a network on Ray Train, into a new bundle.", no_args_is_help=True)


def _add_command(kind: str, default_architecture: str, others: str) -> None:
    @app.command(kind, help=f"Train a {kind}.\n\nExample: maizewatch train {kind} --data images/")
    @with_settings("models", "home")
    def command(
        settings: Settings,
        data: Data,
        architecture: Annotated[str, typer.Option(help=f"Or {others}.")] = default_architecture,
        epochs: Annotated[int | None, typer.Option(min=1, help="Default: the recipe's.")] = None,
        epoch_size: Annotated[int, typer.Option(min=1, help="Samples drawn in each.")] = 4096,
        workers: Annotated[int, typer.Option(min=1, help="Data-parallel workers.")] = 1,
        threads: Annotated[int | None, typer.Option(min=1, help="For each worker.")] = None,
        out: Annotated[Path | None, typer.Option(help="Default: `models/trained` in home.")] = None,
    ) -> None:
        require_extra("train", *TRAIN_PACKAGES)
        from maizewatch.inference.bundle import Bundle
        from maizewatch.inference.runtimes import count_cores
        from maizewatch.training.loop import Plan
        from maizewatch.training.recipes import RECIPES
        from maizewatch.training.train import train

        recipes = {name: recipe for name, recipe in RECIPES.items() if recipe.role.kind == kind}
        if architecture not in recipes:
            raise MaizewatchError(f"--architecture {architecture}: expected {', '.join(recipes)}")
        recipe = recipes[architecture]
        out = out or settings.private_home() / "models" / "trained"
        base = Bundle.find(settings.models, settings.home)
        plan = Plan(architecture, data.resolve(), epochs or recipe.epochs, epoch_size)
        threads = threads or max(1, count_cores() // workers)
        runs = settings.private_home() / "runs"
        bundle = train(plan, base, out, runs, say, workers=workers, threads=threads)

        for name, value in bundle.manifest.card(recipe.role).training.val_scores.items():
            say(f"val {name}: {value:g}")
        say(f"Version {bundle.version} is ready. Use it with --models {bundle.folder}", "bold")


_add_command("detector", "mff_cnn", "mff_cnn_wide, or canopy_net for drone frames")
_add_command("classifier", "multipath", "multipath_large, or the pretrained efficientnet_b0")
