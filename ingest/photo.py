"""Reads a JPEG or PNG file as a frame."""

import io
import struct
from pathlib import Path

from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from maizewatch.core.errors import UnreadableFrameError
from maizewatch.core.records import (
    MAX_FILE_BYTES,
    MAX_PIXELS,
    MAX_SIDE_PX,
    Capture,
    Frame,
    frame_id_of,
)
from maizewatch.ingest.discovery import source_name
from maizewatch.ingest.geotags import read_position, read_time
from maizewatch.ingest.pose import read_pose
from maizewatch.ingest.tags import Tags

_READERS = {b"\xff\xd8\xff": JpegImageFile, b"\x89PNG\r\n\x1a\n": PngImageFile}
_JPEG_END = b"\xff\xd9"
_COLOUR_MODES = ("RGB", "RGBA", "P", "CMYK")


def read_photo(path: Path) -> Frame:
    source = source_name(path)
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise UnreadableFrameError(source, "not an ordinary file")
        if size > MAX_FILE_BYTES:
            raise UnreadableFrameError(
                source, f"{size >> 20} MiB is over the limit of {MAX_FILE_BYTES >> 20} MiB"
            )
        return frame_from_bytes(path.read_bytes(), source)
    except OSError as error:
        raise UnreadableFrameError(source, str(error.strerror).lower()) from error


def frame_from_bytes(encoded: bytes, source: str) -> Frame:
    image = _open_whole(encoded, source)
    tags = Tags.of(image)
    orientation = tags.number("Orientation")
    orientation = int(orientation) if orientation and 1 <= orientation <= 8 else 1
    width, height = image.size[::-1] if orientation >= 5 else image.size
    capture = Capture(
        frame_id=frame_id_of(encoded),
        source=source,
        width=width,
        height=height,
        orientation=orientation,
        captured_at=read_time(tags),
        position=read_position(tags),
        pose=read_pose(tags, (width, height)),
        true_colour=image.mode in _COLOUR_MODES and not _names_other_bands(tags),
        simulated=tags.text("maizewatch:Simulated") == "True",
    )
    return Frame(capture, encoded)


def _open_whole(encoded: bytes, source: str) -> ImageFile:
    """Refuses what cannot be analysed here, where the sender still sees the message."""
    if not encoded:
        raise UnreadableFrameError(source, "the file is empty")
    reader = next((r for magic, r in _READERS.items() if encoded.startswith(magic)), None)
    if reader is None:
        raise UnreadableFrameError(source, "not a JPEG or PNG image")
    stream = io.BytesIO(encoded)
    try:
        image = reader(stream)
        if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE_PX:
            raise UnreadableFrameError(
                source,
                f"{image.width}×{image.height} pixels is over the limit of "
                f"{MAX_PIXELS // 10**6} megapixels or {MAX_SIDE_PX} a side",
            )
        if reader is PngImageFile:
            image.load()  # its tags may follow its pixels
        elif encoded.rfind(_JPEG_END, stream.tell()) < 0:  # past the headers and their thumbnail
            raise EOFError
    except (OSError, EOFError, SyntaxError, ValueError, struct.error) as error:
        raise UnreadableFrameError(
            source, "the image is truncated or damaged; copy it from the camera again"
        ) from error
    return image


def _names_other_bands(tags: Tags) -> bool:
    """Whether it says that it is thermal, near-infrared or a single band."""
    bands = tags.text("pix4d:BandName", "flir:BandName", "drone-dji:BandName")
    names = {band.strip().lower() for band in (bands or "rgb").split(",")}
    is_thermal = tags.text("drone-dji:ImageSource") == "InfraredCamera"
    return is_thermal or names not in ({"rgb"}, {"red", "green", "blue"})
