from pathlib import Path
from typing import Annotated

import typer

from maizewatch.commands.terminal import print_json, printable


def inspect(
    file: Annotated[Path, typer.Argument(help="A JPEG or PNG photo.", readable=False)],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Say what maizewatch reads from a file, without analysing it.

    Example: maizewatch inspect flight/IMG_0001.jpg
    """
    from maizewatch.ingest.photo import read_photo

    capture = read_photo(file).capture
    pose = capture.pose.model_dump() if capture.pose else {}
    row = {
        "kind": "photo",
        **capture.as_row(),
        "true_colour": capture.true_colour,
        "height_above_ground_m": pose.pop("height_m", None),
        **pose,
    }
    if as_json:
        print_json(row)
    else:
        for name, value in row.items():
            print(printable(f"{name}: {'unknown' if value is None else value}"))
