"""The cost of an event against the window's length, the queries' number and the data's size."""

from collections.abc import Callable, Iterator

from bench.engines import WEIR, Trial
from bench.harness import Options, agree, at_most, run, sample, table, weir_run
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
    # One query alone reports on one event in a thousand. The thousand report on every event.
    for family in (by_sensor, by_range):
        before, after = (trial(family(count), stream) for count in (1, 1000))
        yield f"from 1 to 1,000 {family(1).label}", before, after, 2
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


def whole_runs(family: Callable[[int], Workload], options: Options) -> list[object]:
    stream = Stream(options.events(1_000_000))

    def cost(workload: Workload) -> Callable[[], float]:
        command = [*weir_run(workload, stream), "--format", "count"]
        rows = sum(int(line.split()[-1]) for line in run(command).output.splitlines())
        agree("rows", rows, sum(1 for _ in workload.model(stream)))
        return lambda: run(command).cpu / stream.events * 1e9

    before, after = sample(options, cost(family(1)), cost(family(1000)))
    ratio = after / before
    return [f"from 1 to 1,000 {family(1).label}", before, after, ratio, at_most(ratio.median, 2)]


def measure(options: Options) -> str:
    rows = []
    for label, small, large, goal in comparisons(options):
        before, after = sample(options, small.cost, large.cost)
        ratio = after / before
        rows.append([label, before, after, ratio, at_most(ratio.median, goal)])
    columns = ["Before", "After", "Ratio", "Target"]
    whole = [whole_runs(family, options) for family in (by_sensor, by_range)]
    return (
        table(["Nanoseconds an event, in process", *columns], rows)
        + "\n"
        + table(["The same for `weir run --format count`", *columns], whole)
    )
