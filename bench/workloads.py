"""Standing queries, each with a plain model of the rows that it must give.

A model yields (event number, row). A row holds the number of each IRI and the value of each
literal. Events are a millisecond apart, so a window of n ms holds n events.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bench.streams import PREFIXES, ROOMS, VALUES, Stream

Row = tuple[float, ...]
Rows = Iterator[tuple[int, Row]]

READING = "?reading sosa:madeBySensor ?sensor ; sosa:hasSimpleResult ?value"


@dataclass(frozen=True)
class Workload:
    name: str  # also of the peers' rule files
    label: str
    statements: str
    model: Callable[[Stream], Rows]
    streams: int = 1
    window: int = 0

    @property
    def text(self) -> str:
        return PREFIXES + self.statements


def each_event(keep: Callable[[int, int], Row | None]) -> Callable[[Stream], Rows]:
    def model(stream: Stream) -> Rows:
        for n, (sensor, value) in enumerate(stream.readings()):
            if row := keep(sensor, value):
                yield n, row

    return model


FILTER = Workload(
    "filter",
    "filter",
    f"SELECT ?sensor ?value {{ STREAM :stream0 {{ {READING} }} FILTER(?value >= 900) }}",
    each_event(lambda sensor, value: (sensor, value) if value >= 900 else None),
)

ENRICH = Workload(
    "enrich",
    "join with static data",
    f"SELECT ?sensor ?room ?value {{ STREAM :stream0 {{ {READING} }} ?sensor :room ?room }}",
    each_event(lambda sensor, value: (sensor, sensor % ROOMS, value)),
)


def aggregate(function: str, window: int, also: str = "") -> Workload:
    """AVG or MAX by sensor. `also` adds to the pattern, and must not narrow it."""

    def result(values: deque[int]) -> float | None:
        if not values:
            return None
        return sum(values) / len(values) if function == "AVG" else max(values)

    def model(stream: Stream) -> Rows:
        order: deque[int] = deque()
        values: defaultdict[int, deque[int]] = defaultdict(deque)
        shown: dict[int, float | None] = {}
        for n, (sensor, value) in enumerate(stream.readings()):
            order.append(sensor)
            values[sensor].append(value)
            changed = {sensor}
            if n >= window:
                changed.add(order[0])
                values[order.popleft()].popleft()
            for key in changed:
                now = result(values[key])
                if now is not None and now != shown.get(key):
                    yield n, (key, now)
                shown[key] = now

    query = f"""SELECT ?sensor ({function}(?value) AS ?result) {{
      STREAM :stream0 [RANGE {window}ms] {{ {READING} {also} }} }} GROUP BY ?sensor"""
    name = "average" if function == "AVG" else "maximum"
    return Workload(name, f"sliding {window // 1000} s {function}", query, model, window=window)


def join(window: int) -> Workload:
    """Even events go to one stream, and odd ones to the other."""

    def model(stream: Stream) -> Rows:
        held: defaultdict[tuple[int, int], deque[tuple[int, int]]] = defaultdict(deque)
        for n, (sensor, value) in enumerate(stream.readings()):
            others = held[sensor, 1 - n % 2]
            while others and others[0][0] <= n - window:
                others.popleft()
            for m, other in others:
                yield n, (m, n, other, value) if n % 2 else (n, m, value, other)
            held[sensor, n % 2].append((n, value))

    query = f"""SELECT ?first ?second ?a ?b {{
      STREAM :stream0 [RANGE {window}ms] {{
        ?first sosa:madeBySensor ?sensor ; sosa:hasSimpleResult ?a }}
      STREAM :stream1 [RANGE {window}ms] {{
        ?second sosa:madeBySensor ?sensor ; sosa:hasSimpleResult ?b }} }}"""
    label = f"{window // 1000} s join of two streams"
    return Workload("join", label, query, model, streams=2, window=window)


def by_sensor(count: int) -> Workload:
    """One query for each of the first `count` sensors."""
    queries = (
        f"""SELECT ?value {{ STREAM :stream0 {{
          ?reading sosa:madeBySensor :sensor{sensor} ; sosa:hasSimpleResult ?value }} }}"""
        for sensor in range(count)
    )
    model = each_event(lambda sensor, value: (value,) if sensor < count else None)
    return Workload("sensors", "queries, each about one sensor", " ;\n".join(queries), model)


def by_range(count: int) -> Workload:
    """One query for each of `count` narrow ranges of values."""
    assert count <= VALUES
    queries = (
        f"""SELECT ?sensor {{ STREAM :stream0 {{ {READING} }}
          FILTER(?value >= {low} && ?value < {low + 1}) }}"""
        for low in range(count)
    )
    model = each_event(lambda sensor, value: (sensor,) if value < count else None)
    return Workload("ranges", "queries, each about a range of values", " ;\n".join(queries), model)


AVERAGE = aggregate("AVG", 10_000)
JOIN = join(2000)
MAIN = [FILTER, ENRICH, AVERAGE, JOIN]
