import time
from typing import Annotated

import typer

from maizewatch.commands.flags import ANALYSIS, STORAGE, with_settings
from maizewatch.commands.photos import Paths, list_photos
from maizewatch.commands.terminal import complain, print_json, progress_bar, say
from maizewatch.core.records import Observation
from maizewatch.core.settings import Settings
from maizewatch.summary import Summary

RESULTS_SHOWN = 20


@with_settings(*ANALYSIS, *STORAGE)
def scan(
    settings: Settings,
    paths: Paths,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON line a photo.")] = False,
) -> None:
    """Analyse photos into the database, with no services.

    Example: maizewatch scan flight/ leaf.jpg
    """
    from maizewatch.pipeline import analyse_files

    started = time.monotonic()
    listing = list_photos(paths)
    summary, failures = Summary(), len(listing.problems)
    with progress_bar(beside_results=as_json) as progress:
        task = progress.add_task("Scanning", total=len(listing.photos))
        for outcome in analyse_files(listing.photos, settings):
            progress.advance(task)
            if not isinstance(outcome, Observation):
                complain(outcome)
                failures += 1
                continue
            summary.add(outcome)
            if as_json:
                print_json(outcome.as_row())
            elif len(listing.photos) <= RESULTS_SHOWN:
                say(f"{outcome.capture.source}: {outcome.summary()}")

    seconds = time.monotonic() - started
    say(
        f"Photos stored: {summary.photos}, in {seconds:.1f} s. Could not be read: {failures}.",
        "bold",
    )
    for line in summary.lines():
        say(line)
    if summary.photos:
        say("To see the map, run `maizewatch dashboard`.")
    raise typer.Exit(1 if failures else 0)
