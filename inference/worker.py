"""Moves frames from Kafka through the analysis into SQL.

An offset is committed only once its frame is in SQL or the dead letters. After a crash a frame
may come again, and then its rows are replaced, not doubled.
"""

import logging
import math
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any, Self

from kafka import KafkaConsumer, TopicPartition
from kafka.errors import KafkaError

from maizewatch.core import topics
from maizewatch.core.errors import ServiceUnavailableError, UnreadableFrameError
from maizewatch.core.images import ImageStore
from maizewatch.core.messages import Message, Rejection, as_dead_letter, unpack
from maizewatch.core.records import Observation
from maizewatch.core.store.database import Database
from maizewatch.core.store.writer import write_observations
from maizewatch.inference.outcomes import Analyse, analyse_each

RETRY_WAIT_S = 2
TRIM_EVERY_S = 300

log = logging.getLogger(__name__)


class Worker:
    def __init__(
        self,
        address: str,
        analyse: Analyse,
        database: Database,
        images: ImageStore,
        batch_size: int,
    ) -> None:
        self._address, self._analyse = address, analyse
        self._database, self._images = database, images
        self._trimmed_at = -math.inf
        images.create()
        topics.create_topics(address)
        with topics.broker_outages(address):
            self._producer = topics.open_producer(address)
            self._consumer = KafkaConsumer(
                topics.FRAMES,
                **topics.client_config(address),
                group_id=topics.WORKER_GROUP,
                enable_auto_commit=False,  # these two defaults would lose frames
                auto_offset_reset="earliest",
                max_poll_records=batch_size,
                max_partition_fetch_bytes=4 * 2**20,
                session_timeout_ms=15_000,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._consumer.close(autocommit=False, timeout_ms=5000)
        self._producer.close(timeout=5)

    def run(self, keep_going: Callable[[], bool]) -> None:
        """`keep_going` is asked between batches, and all through an outage."""
        held: list[Any] = []  # polled and not yet settled: an outage is waited out, however long
        while keep_going():
            try:
                held = held or [r for part in self._consumer.poll(300).values() for r in part]
                if held:
                    self._settle(held)
                    held = []
                    self._consumer.commit(timeout_ms=topics.TIMEOUT_MS)
                    self._trim()
            except (ServiceUnavailableError, KafkaError) as error:
                log.warning("%s; trying again in %d s", error, RETRY_WAIT_S)
                time.sleep(RETRY_WAIT_S)

    def _settle(self, records: list[Any]) -> None:
        outcomes = analyse_each(records, lambda r: unpack(_message(r), self._images), self._analyse)
        write_observations(self._database, [o for o in outcomes if isinstance(o, Observation)])
        for record, outcome in zip(records, outcomes, strict=True):
            if isinstance(outcome, UnreadableFrameError):
                self._bury(record, outcome)

    def _bury(self, record: Any, error: UnreadableFrameError) -> None:
        rejection = Rejection(
            source=error.source, cause=error.cause, partition=record.partition, offset=record.offset
        )
        letter = as_dead_letter(_message(record), rejection)
        topics.publish(self._producer, topics.DEAD_LETTERS, letter).get()
        log.warning("dead letter: %s", error)

    def _trim(self) -> None:
        """Free the broker's disk of frames that are settled."""
        if time.monotonic() - self._trimmed_at < TRIM_EVERY_S:
            return
        self._trimmed_at = time.monotonic()
        with closing(topics.open_admin(self._address)) as admin:
            committed = admin.list_group_offsets(topics.WORKER_GROUP)[topics.WORKER_GROUP]
            settled: dict[TopicPartition, int] = {p: mark.offset for p, mark in committed.items()}
            admin.delete_records(settled, timeout_ms=topics.TIMEOUT_MS)


def _message(record: Any) -> Message:
    return Message(record.key, record.value, record.headers)
