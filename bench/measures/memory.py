"""Memory against the length of the stream, and for each event that a window holds."""

from bench.engines import WEIR, Trial
from bench.harness import Options, agree, at_most, number, peak_mebibytes, run, table, weir_run
from bench.streams import Stream
from bench.workloads import AVERAGE, aggregate

ALL_TRIPLES = "; a sosa:Observation ; sosa:observedProperty ?property ; sosa:resultTime ?time"


def peak_of(stream: Stream) -> float:
    usage = run([*weir_run(AVERAGE, stream), "--format", "count", "--stats"], cores=2)
    agree("rows", int(usage.output.split()[1]), sum(1 for _ in AVERAGE.model(stream)))
    return peak_mebibytes(usage)


def bytes_held(stream: Stream, also: str) -> float:
    """The heap that a longer window adds, less the one term's text that is new in each event."""
    windows = stream.events // 30, stream.events // 3
    short, long = (
        Trial(WEIR, aggregate("AVG", w, also), stream, stream.events - 1) for w in windows
    )
    text = len(f"http://example.org/reading{stream.events}")
    return (long.heap - short.heap) / (windows[1] - windows[0]) - text


def measure(options: Options) -> str:
    few, many = (Stream(options.events(count)) for count in (100_000, 1_000_000))
    small, large = peak_of(few), peak_of(many)
    peaks = [AVERAGE.label, small, large, number(large / small), at_most(large / small, 1.1)]
    held = []
    for label, also in (("two of its triples", ""), ("all five", ALL_TRIPLES)):
        size = bytes_held(Stream(options.events(300_000)), also)
        held.append([f"AVG, matching {label}", round(size), at_most(size, 200)])
    lengths = [f"{stream.events:,} events" for stream in (few, many)]
    return (
        table(["Peak resident MiB", *lengths, "Ratio", "Target"], [peaks])
        + "\n"
        + table(["An event in a window", "Bytes, its text aside", "Target"], held)
    )
