"""Times the `maizewatch` command from outside, start-up and storage included."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

from tests.support import services
from tests.support.commands import Cli


@dataclass(frozen=True)
class Run:
    seconds_each: float
    peak_mb: float


def time_scan(folder):
    """In a new process and an empty home, with default settings."""
    with tempfile.TemporaryDirectory() as home:
        cli = Cli(home)
        started = time.perf_counter()
        process = subprocess.Popen(
            [cli.program, "scan", "--json", folder],
            env=cli.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assessed = sum(b'"status": "assessed"' in line for line in process.stdout)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    count = len(list(folder.iterdir()))
    if status or assessed != count:
        sys.exit(f"scan assessed only {assessed} of the {count} photos in {folder}")
    return Run(seconds / count, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def time_stream(warm_up, folder):
    """Seconds a frame for `send --wait` into a running `up` on PostgreSQL, all on these cores."""
    with tempfile.TemporaryDirectory() as home, services.postgres(fsync=True) as postgres:
        cli = Cli(home, MAIZEWATCH_DATABASE_URL=postgres.new_database())
        with cli.running("up") as up:
            up.line_with("ready")
            cli("send", warm_up, "--wait")
            started = time.perf_counter()
            cli("send", folder, "--wait")
            return (time.perf_counter() - started) / len(list(folder.iterdir()))


def can_stream():
    return bool(shutil.which("java") and shutil.which("mvn") and services.postgres_programs())
