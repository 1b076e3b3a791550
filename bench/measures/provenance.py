"""What provenance and lineage add to a whole run, and lineage's memory against its length."""

import re
from itertools import chain, islice

from bench.harness import (
    WEIR,
    Command,
    Options,
    agree,
    at_most,
    number,
    peak_mebibytes,
    query_file,
    rooms_file,
    run,
    sample,
    scratch_file,
    stream_file,
    table,
)
from bench.measures.instructions import instructions
from bench.streams import PREFIXES, Stream
from bench.workloads import MAIN, Workload


def feeds(workload: Workload, stream: Stream) -> Command:
    """The join takes the events in turn, on two streams."""
    whole = stream_file(stream)
    if workload.streams == 1:
        return [whole]
    parts = (
        scratch_file(f"{n}-{whole.name}", chain([PREFIXES], islice(stream.trig(), 1 + n, None, 2)))
        for n in range(2)
    )
    return [f"--stream=:stream{n}={part}" for n, part in enumerate(parts)]


def command(workload: Workload, stream: Stream) -> Command:
    query = query_file(workload.name, workload.text)
    return [WEIR, "run", "-d", rooms_file(stream.sensors), "-q", query, *feeds(workload, stream)]


def process_share(workload: Workload, stream: Stream) -> float:
    """The part of a run's instructions that lies in the functions that record process."""
    plain = command(workload, stream)
    return instructions(plain, "--toggle-collect=provenance_*") / instructions(plain)


def times(workload: Workload, options: Options) -> list[object]:
    stream = Stream(options.events(300_000))
    plain = command(workload, stream)
    traced = [*plain, "--lineage"]
    without_iris = re.sub(rb',"entities":{[^}]*}', b"", run(traced).output)
    agree("the same rows with lineage", without_iris == run(plain).output, True)
    off, on = sample(options, lambda: run(plain).cpu, lambda: run(traced).cpu)
    share = 100 * process_share(workload, Stream(options.events(30_000)))
    ratio = on / off
    return [
        workload.label,
        number(share),
        at_most(share, 2),
        off,
        on,
        ratio,
        at_most(ratio.median, 2),
    ]


def peaks(workload: Workload, options: Options) -> list[object]:
    def peak(events: int) -> float:
        traced = [*command(workload, Stream(options.events(events))), "--lineage"]
        return peak_mebibytes(run([*traced, "--format", "count", "--stats"]))

    small, large = peak(100_000), peak(1_000_000)
    return [workload.label, small, large, number(large / small), at_most(large / small, 1.1)]


def measure(options: Options) -> str:
    costs = ["Process, %", "Target", "CPU seconds", "With lineage", "Ratio", "Target"]
    lengths = [f"{options.events(count):,} events" for count in (100_000, 1_000_000)]
    return (
        table(["Whole run", *costs], [times(workload, options) for workload in MAIN])
        + "\n"
        + table(
            ["Peak resident MiB, with lineage", *lengths, "Ratio", "Target"],
            [peaks(workload, options) for workload in MAIN],
        )
    )
