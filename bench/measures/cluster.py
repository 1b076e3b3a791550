"""Two workers against one engine, what the transport costs, and what follows for 16 machines."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.harness import (
    WEIR,
    BenchError,
    Command,
    Options,
    Samples,
    UnavailableError,
    agree,
    at_most,
    digest,
    number,
    query_file,
    run,
    stream_file,
    table,
)
from bench.streams import PREFIXES, Stream

MATCHING = """SELECT ?sensor ?first ?second { STREAM :stream0 [RANGE 30s] {
    GRAPH ?e { ?first sosa:madeBySensor ?sensor ; sosa:hasSimpleResult ?a }
    GRAPH ?f { ?second sosa:madeBySensor ?sensor ; sosa:hasSimpleResult ?b } }
  FILTER(?a * ?b - ?a = 123456) }"""
IDLE = "SELECT ?sensor { STREAM :stream0 { ?r sosa:madeBySensor ?sensor ; :unheard ?of } }"

WORKER_MACHINES = 15
CORES = 4  # of a machine, each with a worker
LINK_BYTES = 10e9 / 8  # a second


@dataclass(frozen=True)
class Cost:
    """Nanoseconds of CPU time for each event, and bytes."""

    output: str  # its digest
    process: float
    main_thread: float
    broker: float
    workers: list[float]
    received: float


def cpu_of(process: subprocess.Popen[bytes]) -> float:
    """Seconds so far, from the clock that the kernel keeps for each process."""
    return time.clock_gettime((~process.pid << 3) | 2)


def bytes_read_by(process: subprocess.Popen[bytes]) -> int:
    return int(Path(f"/proc/{process.pid}/io").read_text().split()[1])


@contextmanager
def started(command: Command, log: Path, ready: str) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            while ready not in log.read_text():
                if process.poll() is not None:
                    raise BenchError(log.read_text())
                time.sleep(0.02)
            yield process
        finally:
            process.terminate()


class Cluster:
    def __init__(self, stack: ExitStack) -> None:
        program = shutil.which("nats-server", path=os.environ["PATH"] + ":/usr/sbin")
        if not program or b" worker " not in run([WEIR, "--help"]).output:
            raise UnavailableError("it needs nats-server, and a weir that was built with libnats")
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        command: Command = [program, "-a", "127.0.0.1", "-p", "-1", "-js", "-sd", folder]
        self.broker = stack.enter_context(started(command, folder / "log", "Server is ready"))
        address = re.findall(r"client connections on (\S+)", (folder / "log").read_text())[0]
        self.options = ["--cluster", f"nats://{address}"]
        self.workers = [
            stack.enter_context(started([WEIR, "worker", *self.options], folder / name, "ready"))
            for name in ("first", "second")
        ]

    def cost(self, text: str, stream: Stream, is_spread: bool) -> Cost:
        query = query_file("cluster", PREFIXES + text)
        options = [*self.options, "--workers", "2"] if is_spread else []
        command: Command = [WEIR, "run", "--query", query, stream_file(stream), *options]
        others = [self.broker, *self.workers]
        before, read_before = list(map(cpu_of, others)), bytes_read_by(self.broker)
        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output)
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            main_thread = int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0])
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            agree("the exit status", process.returncode, 0)
            output.seek(0)
            content = output.read()
        scale = 1e9 / stream.events
        broker, *workers = ((cpu_of(p) - b) * scale for p, b in zip(others, before, strict=True))
        return Cost(
            digest(content),
            (usage.ru_utime + usage.ru_stime) * scale,
            main_thread / stream.events,
            broker,
            workers,
            (bytes_read_by(self.broker) - read_before) / stream.events,
        )

    def compare(self, text: str, stream: Stream, options: Options) -> list[tuple[Cost, Cost]]:
        pairs = [
            (self.cost(text, stream, False), self.cost(text, stream, True))
            for _ in range(options.repeats)
        ]
        for alone, spread in pairs:
            agree("the workers' output", spread.output, alone.output)
        return pairs


def on_paper(matching: list[tuple[Cost, Cost]]) -> str:
    """Each stage alone allows a rate, and the least of them is the cluster's."""
    spread = [cost for _, cost in matching]
    workers = WORKER_MACHINES * CORES
    rates = {
        f"{workers} workers": [workers * 1e9 / sum(cost.workers) for cost in spread],
        "the coordinator's thread": [1e9 / cost.main_thread for cost in spread],
        "parsing, on two more of its cores": [
            2e9 / (cost.process - cost.main_thread) for cost in spread
        ],
        "the broker, on its last core": [1e9 / cost.broker for cost in spread],
        "its link of 10 Gbit/s": [LINK_BYTES / cost.received for cost in spread],
    }
    medians = {stage: Samples(tuple(values)).median for stage, values in rates.items()}
    limit = min(medians, key=lambda stage: medians[stage])
    one = Samples(tuple(1e9 / alone.main_thread for alone, _ in matching)).median
    rows = [[stage, number(rate)] for stage, rate in medians.items()]
    rows.append([f"**expected**, limited by {limit}", f"**{number(medians[limit])}**"])
    rows.append(["one engine, for comparison", number(one)])
    return table(["The join on 16 machines, on paper", "Events a second"], rows)


def measure(options: Options) -> str:
    with ExitStack() as stack:
        cluster = Cluster(stack)
        matching = cluster.compare(MATCHING, Stream(options.events(100_000), 200), options)
        idle = cluster.compare(IDLE, Stream(options.events(1_000_000)), options)
    engine = Samples(tuple(alone.main_thread for alone, _ in matching))
    busier = Samples(tuple(max(spread.workers) for _, spread in matching))
    other = Samples(tuple(min(spread.workers) for _, spread in matching))
    shares = [
        [label, cost, cost / engine, at_most((cost / engine).median, 0.6)]
        for label, cost in [("the busier of two workers", busier), ("the other", other)]
    ]
    transport = {
        "the coordinator, beyond `weir run`, ns": [s.process - a.process for a, s in idle],
        "the broker, ns": [spread.broker for _, spread in idle],
        "the workers together, ns": [sum(spread.workers) for _, spread in idle],
        "bytes": [spread.received for _, spread in idle],
    }
    return "\n".join(
        [
            table(
                ["The join", "Nanoseconds an event", "Of one engine", "Target"],
                [["one engine, without parsing", engine, "", ""], *shares],
            ),
            table(
                ["Transport", "For each event"],
                [[label, Samples(tuple(values))] for label, values in transport.items()],
            ),
            on_paper(matching),
        ]
    )
