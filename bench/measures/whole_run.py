"""weir run from a TriG file to JSON lines: beside serd's parsing, and on two cores."""

from bench.harness import (
    BUILD,
    Options,
    agree,
    at_least,
    at_most,
    run,
    sample,
    stream_file,
    table,
    weir_run,
)
from bench.streams import Stream
from bench.workloads import AVERAGE, FILTER, Workload


def two_cores(workload: Workload, stream: Stream, options: Options) -> list[object]:
    command = weir_run(workload, stream)
    output = run(command).output
    expected = sum(1 for _ in workload.model(stream))
    agree("rows", output.count(b'"sensor":'), expected)
    agree("two cores give the same output", run(command, cores=2).output == output, True)
    one, two = sample(
        options,
        lambda: stream.events / run(command).wall,
        lambda: stream.events / run(command, cores=2).wall,
    )
    return [workload.label, one, two, two / one, at_least((two / one).median, 1.6)]


def measure(options: Options) -> str:
    stream = Stream(options.events(1_000_000))
    cores = [
        two_cores(FILTER, stream, options),
        two_cores(AVERAGE, Stream(options.events(500_000)), options),
    ]
    serd = [BUILD / "bench-serd", stream_file(stream)]
    agree("serd's statements", int(run(serd).output), 5 * stream.events)
    ours, theirs = sample(options, lambda: run(weir_run(FILTER, stream)).cpu, lambda: run(serd).cpu)
    ratio = ours / theirs
    parsing = [f"filter, {stream.events:,} events", ours, theirs, ratio, at_most(ratio.median, 1)]
    return (
        table(["CPU seconds", "weir, whole run", "serd, parsing", "Ratio", "Target"], [parsing])
        + "\n"
        + table(["Events a second, wall time", "One core", "Two cores", "Ratio", "Target"], cores)
    )
