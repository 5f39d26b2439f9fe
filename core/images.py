"""Keeps each frame's original file under its id, in a folder or any fsspec store."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from fsspec.core import url_to_fs

from maizewatch.core.errors import MaizewatchError, ServiceUnavailableError, UnreadableFrameError
from maizewatch.core.records import Capture, Frame
from maizewatch.core.settings import Settings

FOLDER = "images"  # in the home, unless another store is named
LAYOUT = "v1"


class ImageStore:
    def __init__(self, settings: Settings) -> None:
        location = settings.image_store or str(settings.private_home() / FOLDER)
        try:
            self._files, self._root = url_to_fs(location)
        except (ImportError, ValueError) as error:
            raise MaizewatchError(f"--image-store: {error}") from error

    def put(self, frame: Frame) -> None:
        """Store the frame if it is new. A reader never sees half of a file."""
        path = self._path(frame.capture)
        with self._outages():
            if self._files.exists(path) and self._files.size(path) == len(frame.encoded):
                return
            self._files.makedirs(path.rpartition("/")[0], exist_ok=True)
            unfinished = f"{path}.{uuid.uuid4().hex}.part"
            self._files.pipe_file(unfinished, frame.encoded)
            self._files.mv(unfinished, path)

    def get(self, capture: Capture) -> Frame:
        with self._outages():
            try:
                return Frame(capture, self._files.cat_file(self._path(capture)))
            except FileNotFoundError as error:
                # A store that has vanished, as an unmounted disk does, is an outage.
                if not self._files.exists(f"{self._root}/{LAYOUT}"):
                    raise
                cause = f"its file is not in the image store at {self._root}"
                raise UnreadableFrameError(capture.source, cause) from error

    def create(self) -> None:
        with self._outages():
            self._files.makedirs(f"{self._root}/{LAYOUT}", exist_ok=True)

    def _path(self, capture: Capture) -> str:
        return f"{self._root}/{LAYOUT}/{capture.frame_id[:2]}/{capture.frame_id}"

    @contextmanager
    def _outages(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ServiceUnavailableError(
                f"the image store at {self._root} cannot be used: {error.strerror or error}"
            ) from error
