"""weir serve, on loopback: latency beside a bare echo, batched ingest, and many subscribers."""

import json
import resource
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from itertools import islice
from urllib.parse import quote

from bench.harness import (
    BUILD,
    WEIR,
    BenchError,
    Command,
    Options,
    Samples,
    UnavailableError,
    agree,
    at_least,
    at_most,
    number,
    run,
    sample,
    table,
    weir_run,
)
from bench.sockets import Listener, frame, listening, receive
from bench.streams import PREFIXES, Stream
from bench.workloads import AVERAGE, FILTER, READING, Workload

SERVE: Command = [WEIR, "serve", "--port=0", "--log=error"]
PUBLISH = "/publish?stream=http://example.org/stream0"
RATE = 10_000
BATCH = 1000
EVERY_READING = PREFIXES + f"SELECT ?sensor ?value {{ STREAM :stream0 {{ {READING} }} }}"
EVENT = frame(
    PREFIXES + ":event { :reading a sosa:Observation ; sosa:madeBySensor :sensor1 ; "
    "sosa:observedProperty :temperature ; sosa:hasSimpleResult 21 ; :quality :good }"
)
NUMBERS = " ".join(map(str, range(100)))
ENDLESS = (
    "SELECT (COUNT(*) AS ?n) {"
    + "".join(f" VALUES ?{name} {{ {NUMBERS} }}" for name in "abcdef")
    + " FILTER(?a + ?b + ?c + ?d + ?e + ?f < 0) }"
)

Percentiles = tuple[float, float]


def pace(out: socket.socket, back: socket.socket, count: int) -> Percentiles:
    descriptors = [out.fileno(), back.fileno()]
    command: Command = [BUILD / "bench-pace", *map(str, [*descriptors, RATE, count])]
    done = subprocess.run(
        command, input=EVENT, pass_fds=descriptors, capture_output=True, check=False
    )
    if done.returncode:
        raise BenchError("not every event was answered")
    median, tail = map(float, done.stdout.split())
    return median, tail


def echo(count: int) -> Percentiles:
    with listening([BUILD / "bench-echo"]) as server, server.connect("/") as connection:
        return pace(connection, connection, count)


def notify(count: int, is_burdened: bool) -> Percentiles:
    with listening(SERVE) as server, ExitStack() as sockets:
        subscriber = sockets.enter_context(server.subscribe(EVERY_READING))
        if is_burdened:
            sockets.enter_context(server.subscribe(EVERY_READING))
            sockets.enter_context(server.request("/sparql?query=" + quote(ENDLESS)))
        found = pace(sockets.enter_context(server.connect(PUBLISH)), subscriber, count)
        agree("queries still running", server.metric("one_shot_queries"), int(is_burdened))
        return found


def latency(options: Options) -> str:
    count = options.events(10 * RATE)
    trials: dict[str, Callable[[], Percentiles]] = {
        "bare echo": lambda: echo(count),
        "weir": lambda: notify(count, False),
        "weir, with a stalled subscriber and a query running": lambda: notify(count, True),
    }
    rounds = [[trial() for trial in trials.values()] for _ in range(options.repeats)]
    columns = [
        [Samples(values) for values in zip(*runs, strict=True)]
        for runs in zip(*rounds, strict=True)
    ]
    rows: list[list[object]] = []
    for index, (name, goal) in enumerate([("median", 2), ("99th percentile", 3)]):
        floor = columns[0][index]
        rows.append([name, "bare echo", floor, "", ""])
        for label, column in islice(zip(trials, columns, strict=True), 1, None):
            ratio = column[index] / floor
            rows.append([name, label, column[index], ratio, at_most(ratio.median, goal)])
    return table([f"Latency at {RATE:,} events a second", "", "µs", "Ratio", "Target"], rows)


def batches(stream: Stream) -> bytes:
    events = islice(stream.trig(), 1, None)
    texts = iter(lambda: "".join(islice(events, BATCH)), "")
    return b"".join(frame(PREFIXES + text) for text in texts)


def discard(connection: socket.socket, ending: bytes) -> None:
    """Reads until the notification that holds `ending` has come."""
    tail = b""
    while ending not in tail and (more := connection.recv(1 << 20)):
        tail = tail[-len(ending) :] + more


def publish_all(server: Listener, messages: bytes, stream: Stream) -> None:
    with server.connect(PUBLISH + "&clock=recorded") as publisher:
        sender = threading.Thread(target=publisher.sendall, args=[messages])
        sender.start()
        acks = [json.loads(receive(publisher)) for _ in range(stream.events // BATCH)]
        sender.join()
    agree("events taken", sum(ack["ack"]["events"] for ack in acks), stream.events)


def ingest(workload: Workload, stream: Stream, options: Options) -> list[object]:
    messages = batches(stream)
    reports = len({event for event, _ in workload.model(stream)})

    def served() -> float:
        with listening(SERVE) as server, server.subscribe(workload.text) as subscriber:
            last = f'"sequence":{reports},'.encode()
            reader = threading.Thread(target=discard, args=[subscriber, last], daemon=True)
            start = time.perf_counter()
            reader.start()
            publish_all(server, messages, stream)
            reader.join(60)
            rate = stream.events / (time.perf_counter() - start)
            agree("notifications", server.metric("notifications_total"), reports)
            return rate

    command = weir_run(workload, stream)
    ours, whole = sample(options, served, lambda: stream.events / run(command, cores=2).wall)
    return [workload.label, ours, whole, ours / whole, at_least((ours / whole).median, 0.5)]


def crowd(options: Options) -> list[object]:
    count = options.events(5000)
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most < 2 * count:
        raise UnavailableError(f"it needs {2 * count} open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with listening(SERVE) as server, ExitStack() as sockets:
        before = server.metric("resident_bytes")
        subscribers = [sockets.enter_context(server.subscribe(EVERY_READING)) for _ in range(count)]
        each = (server.metric("resident_bytes") - before) / count / 1024
        publisher = sockets.enter_context(server.connect(PUBLISH))

        def reach_all() -> float:
            start = time.perf_counter()
            publisher.sendall(EVENT)
            told = sum(b'"value":"21"' in receive(subscriber) for subscriber in subscribers)
            agree("subscribers told", told, count)
            return (time.perf_counter() - start) * 1000

        return [f"{count:,}", number(each), *sample(options, reach_all)]


def measure(options: Options) -> str:
    stream = Stream(options.events(500_000))
    rates = [ingest(workload, stream, options) for workload in (FILTER, AVERAGE)]
    heading = [f"Events a second, {BATCH:,} a message", "weir serve", "weir run", "Ratio", "Target"]
    held = ["Subscribers, a socket each", "KiB each", "ms until all have read one event"]
    return "\n".join([latency(options), table(heading, rates), table(held, [crowd(options)])])
