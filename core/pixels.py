"""The one place where a frame is decoded, so that boxes and display share the same pixels."""

import re

import cv2
import numpy as np
import simplejpeg

from maizewatch.core.arrays import Pixels
from maizewatch.core.errors import UnreadableFrameError
from maizewatch.core.records import Frame

_JPEG_REDUCTIONS = (8, 4, 2, 1)
# Those of libjpeg's warnings that mean lost pixels. The rest are quirks that real cameras have.
_DATA_LOST = re.compile(r"[Pp]remature end|bad \w+ code|instead of RST")
# EXIF orientation: whether to swap rows and columns, and then cv2.flip's code.
_UPRIGHTING = {
    1: (False, None),
    2: (False, 1),
    3: (False, -1),
    4: (False, 0),
    5: (True, None),
    6: (True, 1),
    7: (True, -1),
    8: (True, 0),
}


def decode_upright(frame: Frame, *, min_scale: float = 1.0) -> Pixels:
    """The frame's pixels, at full size or at any scale down to `min_scale` that is quicker."""
    capture = frame.capture
    is_jpeg = frame.encoded.startswith(b"\xff\xd8")
    reduction = next((n for n in _JPEG_REDUCTIONS if is_jpeg and n * min_scale <= 1), 1)
    width, height = (-(-side // reduction) for side in capture.size_wh)
    transpose, flip = _UPRIGHTING[capture.orientation]
    stored_wh = (height, width) if transpose else (width, height)
    try:
        pixels = (
            _decode_jpeg(frame.encoded, stored_wh) if is_jpeg else _decode_leniently(frame.encoded)
        )
    except (ValueError, cv2.error) as error:
        cause = "the image data is damaged or cut short"
        raise UnreadableFrameError(capture.source, cause) from error

    if transpose:
        pixels = np.asarray(cv2.transpose(pixels))
    if flip is not None:
        pixels = np.asarray(cv2.flip(pixels, flip))
    if pixels.shape[:2] != (height, width):
        raise UnreadableFrameError(capture.source, "the image is not of the size that it claims")
    return pixels


def _decode_jpeg(encoded: bytes, size_wh: tuple[int, int]) -> Pixels:
    """OpenCV would fill lost data with grey and say nothing, and grey would count as clean."""
    try:
        return np.asarray(
            simplejpeg.decode_jpeg(encoded, min_width=size_wh[0], min_height=size_wh[1])
        )
    except ValueError as error:
        if _DATA_LOST.search(str(error)):
            raise
    # simplejpeg refuses a quirk in the headers even when it is told not to be strict.
    return resize(_decode_leniently(encoded), size_wh)


def _decode_leniently(encoded: bytes) -> Pixels:
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(np.frombuffer(encoded, np.uint8), flags)
    if pixels is None:
        raise ValueError("OpenCV cannot decode it")
    return np.asarray(pixels)


def resize(pixels: Pixels, size_wh: tuple[int, int]) -> Pixels:
    if pixels.shape[1::-1] == size_wh:
        return pixels
    shrinking = size_wh[0] * size_wh[1] < pixels.shape[0] * pixels.shape[1]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, size_wh, interpolation=method))
