"""The detector paper's box equations, one number at a time."""

import math


def iou(a, b):
    """Equation 1."""
    width = max(0, min(a[2], b[2]) - max(a[0], b[0]))
    height = max(0, min(a[3], b[3]) - max(a[1], b[1]))
    areas = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1])
    return width * height / (areas - width * height)


def ciou(box, truth):
    """Equations 2, 4 and 5."""
    centres = [((b[0] + b[2]) / 2, (b[1] + b[3]) / 2) for b in (box, truth)]
    rho = math.dist(*centres)
    c = math.dist(
        (min(box[0], truth[0]), min(box[1], truth[1])),
        (max(box[2], truth[2]), max(box[3], truth[3])),
    )
    angles = [math.atan((b[2] - b[0]) / (b[3] - b[1])) for b in (truth, box)]
    v = 4 / math.pi**2 * (angles[0] - angles[1]) ** 2
    alpha = v / (1 - iou(box, truth) + v) if v else 0
    return iou(box, truth) - rho**2 / c**2 - alpha * v
