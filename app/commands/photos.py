"""What `scan` and `send` share: the photos that they are given."""

from pathlib import Path
from typing import Annotated

import typer

from maizewatch.commands.terminal import complain, report_other_files
from maizewatch.core.errors import MaizewatchError
from maizewatch.ingest.discovery import Listing, find_photos

Paths = Annotated[
    list[Path], typer.Argument(help="JPEG and PNG photos, or folders of them.", readable=False)
]


def list_photos(paths: list[Path]) -> Listing:
    listing = find_photos(paths)
    report_other_files(listing.other_files)
    for problem in listing.problems:
        complain(problem)
    if not listing.photos:
        raise MaizewatchError(f"no JPEG or PNG photos in {', '.join(map(str, paths))}")
    return listing
