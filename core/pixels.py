"""The one place where a frame is decoded, so that boxes and display share the same pixels."""

import cv2
import numpy as np

from maizewatch.core.arrays import Pixels
from maizewatch.core.errors import UnreadableFrameError
from maizewatch.core.records import Frame

# JPEG decodes several times faster at these reductions.
_REDUCTIONS = {
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
}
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
    is_jpeg = frame.encoded.startswith(b"\xff\xd8")  # OpenCV shrinks other formats with aliasing
    reduction = next((n for n in _REDUCTIONS if is_jpeg and n * min_scale <= 1), 1)
    # The "grayscale" constants are the bare reduction bits; the colour flag still holds.
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION | _REDUCTIONS.get(reduction, 0)
    pixels = cv2.imdecode(np.frombuffer(frame.encoded, np.uint8), flags) if frame.encoded else None
    if pixels is None:
        raise UnreadableFrameError(capture.source, "the image data is damaged or cut short")

    transpose, flip = _UPRIGHTING[capture.orientation]
    if transpose:
        pixels = cv2.transpose(pixels)
    if flip is not None:
        pixels = cv2.flip(pixels, flip)
    if pixels.shape[:2] != (-(-capture.height // reduction), -(-capture.width // reduction)):
        raise UnreadableFrameError(capture.source, "the image is not of the size that it claims")
    return np.asarray(pixels)


def resize(pixels: Pixels, size_wh: tuple[int, int]) -> Pixels:
    if pixels.shape[1::-1] == size_wh:
        return pixels
    shrinking = size_wh[0] * size_wh[1] < pixels.shape[0] * pixels.shape[1]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, size_wh, interpolation=method))
