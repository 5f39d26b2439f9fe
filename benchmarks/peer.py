"""Times Ultralytics YOLO11n on OpenVINO INT8. It runs in the peer's own environment.

Usage: peer.py WORK DRONE_FOLDER PHONE_FOLDER. Its last line is JSON, in seconds a photo.
The networks have random weights: they cost the same, and leave no boxes to merge.
"""

import json
import os
import shutil
import sys
import time
from pathlib import Path

WARM_UP, TIMED = 2, 8


def keep_offline(work):
    os.environ.update(
        YOLO_OFFLINE="true",
        YOLO_AUTOINSTALL="false",
        YOLO_VERBOSE="false",
        YOLO_CONFIG_DIR=str(work),
        OPENVINO_TELEMETRY_OPTOUT="1",
        NNCF_CI="1",
    )
    from ultralytics.utils import USER_CONFIG_DIR

    (USER_CONFIG_DIR / "Arial.ttf").touch()  # or it downloads this font, offline or not


def export(name, size, data):
    from ultralytics import YOLO

    folder = Path(f"{name}_int8_openvino_model")
    if not folder.exists():
        YOLO(f"{name}.yaml").export(format="openvino", quantize=8, imgsz=size, data=str(data))
    return str(folder)


def calibration_sets(photos):
    """A detection set and a classification set, of pieces of the photos."""
    import cv2

    pieces = Path("pieces").absolute()
    for split in ("train", "val"):
        (pieces / split / "leaf").mkdir(parents=True, exist_ok=True)
        for number, photo in enumerate(photos[:8]):
            cv2.imwrite(f"{pieces}/{split}/leaf/{number}.jpg", cv2.imread(str(photo))[:640, :640])
    shutil.copytree(pieces / "val/leaf", "boxes/images", dirs_exist_ok=True)
    listing = {"path": str(Path("boxes").absolute()), "train": "images", "val": "images"}
    Path("boxes.yaml").write_text(json.dumps(listing | {"names": ["lesion"]}))
    return Path("boxes.yaml"), pieces


def seconds_each(work, photos):
    for photo in photos[:WARM_UP]:
        work(str(photo))
    timed = photos[WARM_UP:][:TIMED]
    started = time.perf_counter()
    for photo in timed:
        work(str(photo))
    return (time.perf_counter() - started) / len(timed)


def main(work, drone_folder, phone_folder):
    work.mkdir(parents=True, exist_ok=True)
    os.chdir(work)
    keep_offline(work)
    import cv2
    from sahi import AutoDetectionModel
    from sahi.predict import get_sliced_prediction
    from ultralytics import YOLO

    drone, phone = sorted(drone_folder.iterdir()), sorted(phone_folder.iterdir())
    boxes, classes = calibration_sets(drone)
    detector_folder = export("yolo11n", 640, boxes)
    tiled = AutoDetectionModel.from_pretrained(
        "ultralytics", model_path=detector_folder, device="cpu"
    )
    detector = YOLO(detector_folder, task="detect")
    classifier = YOLO(export("yolo11n-cls", 224, classes), task="classify")

    def sliced(image):
        tiles = {"slice_height": 640, "slice_width": 640}
        overlap = {"overlap_height_ratio": 0.1, "overlap_width_ratio": 0.1}
        get_sliced_prediction(
            image, tiled, **tiles, **overlap, perform_standard_pred=False, verbose=0
        )

    def close_up(path):
        pixels = cv2.imread(path)
        detector(pixels, verbose=False)
        classifier(pixels, verbose=False)

    # The peer gets the quicker of its two ways to read a photo.
    readers = (sliced, lambda path: sliced(cv2.imread(path, cv2.IMREAD_COLOR_RGB)))
    drone_s = min(seconds_each(reader, drone) for reader in readers)
    print(json.dumps({"drone": drone_s, "phone": seconds_each(close_up, phone)}))


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
