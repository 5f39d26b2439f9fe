from typing import Annotated

import typer

from maizewatch.commands.flags import with_settings
from maizewatch.commands.terminal import print_json, printable
from maizewatch.core.settings import Settings

app = typer.Typer(help="Print stored results.", no_args_is_help=True)


@app.command()
@with_settings("home", "database_url")
def observations(
    settings: Settings,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON line a photo.")] = False,
) -> None:
    """Print each frame's current observation, in order of name.

    Example: maizewatch export observations --json > observations.jsonl
    """
    from maizewatch.core.store.database import Database
    from maizewatch.core.store.reader import all_observations

    with Database(settings) as database:
        for observation in all_observations(database):
            if as_json:
                print_json(observation.as_row())
            else:
                print(printable(f"{observation.capture.source}: {observation.summary()}"))
