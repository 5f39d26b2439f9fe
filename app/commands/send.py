from typing import Annotated

import typer

from maizewatch.commands.flags import require_extra, with_settings
from maizewatch.commands.photos import Paths, list_photos
from maizewatch.commands.terminal import complain, progress_bar, say
from maizewatch.core.errors import UnreadableFrameError
from maizewatch.core.settings import Settings


@with_settings("kafka", "home", "image_store")
def send(
    settings: Settings,
    paths: Paths,
    wait: Annotated[bool, typer.Option("--wait", help="Return once the rows are stored.")] = False,
) -> None:
    """Stream photos into a running `maizewatch up`.

    Example: maizewatch send flight/ --wait
    """
    require_extra("send", "kafka")
    from maizewatch.ingest.photo import read_photo
    from maizewatch.ingest.producer import FrameSender
    from maizewatch.stack.presence import locate_stack

    listing = list_photos(paths)
    sent, unreadable, rejected = 0, len(listing.problems), []
    with FrameSender(*locate_stack(settings)) as sender, progress_bar() as progress:
        for path in progress.track(listing.photos, description="Sending"):
            try:
                sender.send(read_photo(path))
                sent += 1
            except UnreadableFrameError as error:
                complain(error)
                unreadable += 1
        sender.flush()
        if wait:
            task = progress.add_task("Analysing", total=sent)
            rejected = sender.wait(lambda done: progress.update(task, completed=done))
    for rejection in rejected:
        complain(rejection)
    failures = unreadable + len(rejected)
    done = "stored" if wait else "handed to Kafka"
    say(f"Photos {done}: {sent - len(rejected)}. Could not be read: {failures}.", "bold")
    raise typer.Exit(1 if failures else 0)
