"""weir serve --db: ingest beside a server in memory, restarts, and ticks during a checkpoint."""

import json
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.harness import (
    SCRATCH,
    Command,
    Options,
    Samples,
    agree,
    at_least,
    at_most,
    number,
    query_file,
    sample,
    scratch_file,
    table,
)
from bench.measures.server import EVENT, EVERY_READING, PUBLISH, SERVE, batches, publish_all
from bench.sockets import Listener, listening, receive
from bench.streams import PREFIXES, Stream
from bench.workloads import AVERAGE, FILTER, Workload

PAUSE = 0.001  # seconds between the events whose latency is taken


@contextmanager
def database() -> Iterator[Command]:
    """The command that serves a new one. It lies on the build's disk, as /tmp may be memory."""
    SCRATCH.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
        yield [*SERVE, "--db", Path(folder)]


def with_query(command: Command, workload: Workload) -> Command:
    return [*command, "--query", query_file(workload.name, workload.text)]


def ingest(workload: Workload, stream: Stream, options: Options) -> list[object]:
    messages = batches(stream)
    reports = set()

    def rate(command: Command) -> float:
        with listening(with_query(command, workload)) as server:
            start = time.perf_counter()
            publish_all(server, messages, stream)
            elapsed = time.perf_counter() - start
            reports.add(server.metric("reports_total"))
            return stream.events / elapsed

    def durable() -> float:
        with database() as command:
            return rate(command)

    ours, memory = sample(options, durable, lambda: rate(SERVE))
    agree("numbers of reports", len(reports), 1)
    return [workload.label, ours, memory, ours / memory, at_least((ours / memory).median, 0.5)]


def restart(stream: Stream, options: Options) -> list[object]:
    """The window, and so the state, is the same however long the stream has been."""
    with database() as empty:
        command = with_query(empty, AVERAGE)
        with listening(command) as server:
            publish_all(server, batches(stream), stream)
            server.process.kill()

        def recover(is_killed: bool) -> float:
            start = time.perf_counter()
            with listening(command) as again:
                elapsed = time.perf_counter() - start
                agree("events", again.metric("events_total"), stream.events)
                if is_killed:
                    again.process.kill()
            return elapsed

        [killed] = sample(options, lambda: recover(True))
        recover(False)
        return [f"{stream.events:,}", killed, *sample(options, lambda: recover(False))]


def quads(count: int) -> Iterator[str]:
    yield PREFIXES
    for n in range(count // 5):
        yield f':t{n} a :Thing ; :size {n} ; :in :t{n // 10} ; :kind :k{n % 50} ; :label "t{n}" .\n'


def latencies(server: Listener, options: Options) -> tuple[Samples, Samples, Samples]:
    """Milliseconds at rest and during a checkpoint, and that checkpoint's seconds."""
    with server.subscribe(EVERY_READING) as subscriber, server.connect(PUBLISH) as publisher:

        def some(count: int) -> list[float]:
            found = []
            for _ in range(count):
                start = time.perf_counter()
                publisher.sendall(EVENT)
                receive(subscriber)
                found.append((time.perf_counter() - start) * 1000)
                agree("events taken", json.loads(receive(publisher))["ack"]["events"], 1)
                time.sleep(PAUSE)
            return found

        def trial() -> tuple[float, float, float]:
            calm = some(1000)
            busy: list[float] = []
            start = time.perf_counter()
            server.post("/checkpoint")
            while not busy or server.metric("checkpoint_running"):
                busy += some(20)
            return statistics.median(calm), statistics.median(busy), time.perf_counter() - start

        calm, busy, seconds = zip(*(trial() for _ in range(options.repeats)), strict=True)
        return Samples(calm), Samples(busy), Samples(seconds)


def checkpoint(options: Options) -> list[object]:
    count = options.events(10_000_000)
    data = scratch_file(f"things-{count}.ttl", quads(count))
    with database() as command:
        with listening([*command, "--data", data]) as server:
            calm, busy, seconds = latencies(server, options)
            size = server.metric("checkpoint_bytes") / count
            server.process.kill()
        start = time.perf_counter()
        with listening(command) as server:
            restarted = time.perf_counter() - start
            agree("quads", server.metric("store_quads"), count)
            server.process.kill()
    ratio = busy / calm
    verdict = at_most(ratio.median, 2)
    return [f"{count:,}", number(size), seconds, number(restarted), calm, busy, ratio, verdict]


def measure(options: Options) -> str:
    stream = Stream(options.events(500_000))
    rates = [ingest(workload, stream, options) for workload in (FILTER, AVERAGE)]
    restarts = [restart(Stream(options.events(n)), options) for n in (100_000, 1_000_000)]
    sizes = ["Quads", "Bytes a quad", "s to write", "s to restart"]
    return "\n".join(
        [
            table(["Events a second", "With --db", "In memory", "Ratio", "Target"], rates),
            table(["Events so far", "s to restart after a kill", "After a stop"], restarts),
            table([*sizes, "Median ms", "Meanwhile", "Ratio", "Target"], [checkpoint(options)]),
        ]
    )
