"""Prints the table in docs/performance.md. It fails if drone frames are under twice the peer."""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import inputs
from benchmarks.inputs import write_copies
from benchmarks.ours import can_stream, time_scan, time_stream
from maizewatch.inference.runtimes import count_cores

PEER = Path(__file__).parents[1] / ".venv-peer"
USUAL = 40
REQUIRED_SPEED_UP = 2


def time_peer(drone, phone):
    command = [
        PEER / "bin/python",
        Path(__file__).with_name("peer.py"),
        PEER / "work",
        drone,
        phone,
    ]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"the peer failed:\n{result.stderr}")
    return json.loads(result.stdout.splitlines()[-1])


def row(work, ours_s, against="", theirs_s=None):
    theirs = f"{against}: {theirs_s:.3f} s | {theirs_s / ours_s:.2f}×" if theirs_s else " | "
    print(f"| {work} | {ours_s:.3f} s | {theirs} |", flush=True)


def main(work):
    (drone_kind, frames), (phone_kind, leaves) = inputs.drone_frames(), inputs.phone_photos()
    drone, phone = (
        write_copies(work / "drone", frames, USUAL),
        write_copies(work / "phone", leaves, 4 * USUAL),
    )
    peer = time_peer(drone, phone)

    print(f"On {count_cores()} cores. Times are for one photo.\n")
    print("| Work | maizewatch | Beside | Speed |\n|---|---|---|---|")
    usual = time_scan(drone)
    tenfold = time_scan(write_copies(work / "tenfold", frames, 10 * USUAL))
    for count, run in ((USUAL, usual), (10 * USUAL, tenfold)):
        name = f"`scan`, {count} drone frames of 12 MP ({drone_kind}); peak {run.peak_mb:.0f} MB"
        row(name, run.seconds_each, "YOLO11n with SAHI", peer["drone"])

    name = f"`scan`, {4 * USUAL} phone photos of 12 MP ({phone_kind})"
    row(name, time_scan(phone).seconds_each, "YOLO11n and YOLO11n-cls", peer["phone"])

    clean, blighted = (
        time_scan(write_copies(work / f"lesions-{n}", inputs.simulated_frames(n), USUAL))
        for n in (0, 6)
    )
    name = "`scan`, 12 MP with about 650 lesions (simulated)"
    row(name, blighted.seconds_each, "the same with none", clean.seconds_each)

    for kind, photos in (("drone", frames), ("phone", leaves)):
        one = write_copies(work / f"one-{kind}", photos, 1)
        seconds = statistics.median(time_scan(one).seconds_each for _ in range(3))
        row(f"`scan`, one {kind} photo, new process and database", seconds)

    if can_stream():
        video = inputs.simulated_frames(1, (1920, 1080))
        warm_up, flight = (
            write_copies(work / "warm", video, 20),
            write_copies(work / "1080p", video, 600),
        )
        name = "`send --wait` into PostgreSQL, 600 frames of 1080p (simulated)"
        row(name, time_stream(warm_up, flight), "`scan`", time_scan(flight).seconds_each)
    else:
        print("\nThe stream was not timed: it needs Java, Maven and PostgreSQL.")

    if peer["drone"] / usual.seconds_each < REQUIRED_SPEED_UP:
        sys.exit(f"drone frames are under {REQUIRED_SPEED_UP} times the peer's speed")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
