"""A one-node Apache Kafka broker in KRaft mode, run from its Maven artifacts."""

import base64
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from maizewatch.core.errors import MaizewatchError
from maizewatch.stack.processes import LOOPBACK, Service, free_port, run_service

POM = Path(__file__).with_name("pom.xml")
OLDEST_JAVA = 17
_REMEDY = (
    f"Install Java {OLDEST_JAVA} or later and Maven (Debian or Ubuntu: `sudo apt install "
    "default-jre-headless maven`; macOS: `brew install maven`), or name a broker of your own "
    "with --kafka HOST:PORT."
)


@contextmanager
def local_broker(folder: Path, narrate: Callable[[str], None]) -> Iterator[Service]:
    """Its messages are kept in `folder`, and are there again at the next start."""
    java = [find_java(), "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
    java += ["-Djava.net.preferIPv4Stack=true", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]
    java += ["-cp", f"{fetch_jars(narrate)}{os.sep}*"]

    folder.mkdir(parents=True, exist_ok=True)
    port, config = free_port(), folder / "server.properties"
    config.write_text(_properties(folder / "data", port, controller_port=free_port()), "ascii")
    if not (folder / "data" / "meta.properties").exists():
        cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        command = [
            "kafka.tools.StorageTool",
            "format",
            f"--cluster-id={cluster_id}",
            "-c",
            str(config),
        ]
        _run([*java, *command], "Kafka could not format its storage")
    with run_service("Kafka", [*java, "kafka.Kafka", config], port, folder / "kafka.log") as broker:
        yield broker


def find_java() -> str:
    home = os.environ.get("JAVA_HOME")
    java = (home and shutil.which("java", path=Path(home, "bin"))) or shutil.which("java")
    if not java:
        raise MaizewatchError(f"the local Kafka broker needs Java, which was not found. {_REMEDY}")
    banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    version = re.search(r'version "(\d+)', banner)
    if not version or int(version[1]) < OLDEST_JAVA:
        raise MaizewatchError(f"{java} is too old for Kafka, or does not run. {_REMEDY}")
    return java


def fetch_jars(narrate: Callable[[str], None]) -> Path:
    """Downloads them the first time, through whichever mirror Maven is set up to use."""
    fingerprint = hashlib.sha256(POM.read_bytes()).hexdigest()[:8]
    jars = (
        user_cache_path("maizewatch", appauthor=False, ensure_exists=True) / f"kafka-{fingerprint}"
    )
    if jars.is_dir():
        return jars
    maven = shutil.which("mvn")
    if not maven:
        raise MaizewatchError(f"Maven is needed once, to fetch Kafka, and was not found. {_REMEDY}")
    narrate("Fetching Apache Kafka with Maven (about 45 MB, once)")
    with tempfile.TemporaryDirectory(dir=jars.parent) as work:
        fetched, pom = Path(work, "jars"), shutil.copy(POM, work)
        goal = ["dependency:copy-dependencies", f"-DoutputDirectory={fetched}"]
        _run([maven, "-B", "-q", "-f", str(pom), *goal], "Maven could not fetch Kafka")
        if not jars.exists():
            fetched.rename(jars)
    return jars


def _properties(data: Path, port: int, controller_port: int) -> str:
    properties = {
        "process.roles": "broker,controller",
        "node.id": 1,
        "listeners": f"PLAINTEXT://{LOOPBACK}:{port},CONTROLLER://{LOOPBACK}:{controller_port}",
        "controller.listener.names": "CONTROLLER",
        "controller.quorum.voters": f"1@{LOOPBACK}:{controller_port}",
        "log.dir": _escaped(str(data)),
        "auto.create.topics.enable": "false",
        "offsets.topic.replication.factor": 1,
        "offsets.topic.num.partitions": 1,
        "group.initial.rebalance.delay.ms": 0,
        "log.flush.interval.messages": 1,  # no other broker holds a copy
        "log.cleaner.dedupe.buffer.size": 2**22,
    }
    return "".join(f"{name}={value}\n" for name, value in properties.items())


def _escaped(text: str) -> str:
    """For a Java properties file, which is Latin-1 with backslash escapes."""
    return re.sub("(....)", r"\\u\1", text.encode("utf-16-be").hex())


def _run(command: list[str], failure: str) -> None:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode:
        raise MaizewatchError(f"{failure}:\n{result.stdout[-1500:]}")
