"""The cost of an event against the window's length, the queries' number and the data's size."""

from collections.abc import Iterator

from bench.engines import WEIR, Trial
from bench.harness import Options, at_most, sample, table
from bench.streams import Stream
from bench.workloads import (
    AVERAGE,
    ENRICH,
    JOIN,
    Workload,
    aggregate,
    by_range,
    by_sensor,
    join,
)

Comparison = tuple[str, Trial, Trial, float]


def trial(workload: Workload, stream: Stream, rooms: int = 0) -> Trial:
    return Trial(WEIR, workload, stream, stream.events // 2, rooms)


def comparisons(options: Options) -> Iterator[Comparison]:
    stream = Stream(options.events(200_000))
    paired = Stream(stream.events, paired=True)
    long = stream.events // 2
    for function in ("AVG", "MAX"):
        before, after = (trial(aggregate(function, w), stream) for w in (long // 100, long))
        yield f"100 times the window: {function}", before, after, 2
    before, after = (trial(join(window), paired) for window in (long // 100, long))
    yield "100 times the window: a join with one partner an event", before, after, 2
    for family in (by_sensor, by_range):
        before, after = (trial(family(count), stream) for count in (1, 1000))
        yield f"from 1 to 1,000 {family(1).label}", before, after, 2
    # One query of the thousand reports on few events. Here both sides report on each.
    before, after = (trial(by_sensor(n), Stream(stream.events, n)) for n in (1, 1000))
    yield "from 1 to 1,000 queries and sensors: a report for each event in both", before, after, 2
    many_sensors = Stream(stream.events, sensors=10_000)
    before, after = (trial(by_sensor(n), Stream(stream.events, n)) for n in (1000, 10_000))
    yield "10 times the queries, each about one sensor", before, after, 1.5
    for workload in (AVERAGE, JOIN):
        base = trial(workload, stream)
        longer = trial(workload, Stream(10 * stream.events))
        yield f"10 times the events: {workload.label}", base, longer, 1.5
        yield f"10 times the sensors: {workload.label}", base, trial(workload, many_sensors), 1.5
    before, after = (trial(ENRICH, stream, rooms) for rooms in (10_000, 100_000))
    yield f"10 times the static data: {ENRICH.label}", before, after, 1.5


def measure(options: Options) -> str:
    rows = []
    for label, small, large, goal in comparisons(options):
        before, after = sample(options, small.cost, large.cost)
        ratio = after / before
        rows.append([label, before, after, ratio, at_most(ratio.median, goal)])
    return table(["Nanoseconds an event", "Before", "After", "Ratio", "Target"], rows)
