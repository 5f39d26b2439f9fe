"""How `send` finds the `up` that is running in the same home."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from maizewatch.core.errors import MaizewatchError
from maizewatch.core.images import ImageStore
from maizewatch.core.settings import Settings

LOCK_FILE = "up.lock"
_NOTICE_FILE = "up.json"


@contextmanager
def announced(settings: Settings, address: str) -> Iterator[None]:
    store = settings.image_store
    if store and "://" not in store:
        store = os.path.abspath(os.path.expanduser(store))  # noqa: PTH100, PTH111
    notice = settings.home / _NOTICE_FILE
    notice.touch(mode=0o600)
    notice.write_text(json.dumps({"kafka": address, "image_store": store}))
    try:
        yield
    finally:
        notice.unlink(missing_ok=True)


def locate_stack(settings: Settings) -> tuple[str, ImageStore | None]:
    """The broker's address, and the image store that its workers read, if that is known."""
    notice = settings.home / _NOTICE_FILE
    running = json.loads(notice.read_text()) if notice.exists() and _is_up(settings) else None
    if running and settings.kafka in (None, running["kafka"]):
        theirs = settings.model_copy(update={"image_store": running["image_store"]})
        return running["kafka"], ImageStore(theirs)
    if settings.kafka is None:
        raise MaizewatchError(
            f"`maizewatch up` is not running in {settings.home}: start it and wait for `ready`, "
            "or name a broker with --kafka. `maizewatch scan` needs neither."
        )
    # Workers on another machine cannot read the default store, which is in this one's home.
    is_here = settings.kafka.startswith(("127.", "localhost:", "[::1]:"))
    return settings.kafka, ImageStore(settings) if is_here or settings.image_store else None


def _is_up(settings: Settings) -> bool:
    """A killed `up` leaves its notice behind, but not its lock."""
    try:
        with FileLock(settings.home / LOCK_FILE, blocking=False):
            return False
    except Timeout:
        return True
