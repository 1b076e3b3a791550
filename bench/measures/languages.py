"""PASN-QL, AQL and a state component, beside the same thing written by hand."""

import random
from collections.abc import Iterator
from datetime import timedelta

from bench.harness import (
    WEIR,
    Command,
    Options,
    agree,
    at_most,
    query_file,
    run,
    sample,
    scratch_file,
    table,
)
from bench.streams import PREFIXES, START

TUPLE = "[] :location ?location ; :value ?value"
MEAN = f"""SELECT ?location (AVG(?value) AS ?mean)
  {{ STREAM :in [RANGE 1s] {{ {TUPLE} }} }} GROUP BY ?location"""

# A name, the text in the small language, and the hand-written one. Each reports as `x`.
CASES = [
    (
        "PASN-QL: an interval",
        "x = data(in, attributes => location|value, conditions => {value => (30..40]});"
        "show(x, 'data');",
        f"# @name x\nSELECT * {{ STREAM :in {{ {TUPLE} FILTER(?value > 30 && ?value <= 40) }} }}",
    ),
    (
        "PASN-QL: a sliding mean",
        "t = data(in, attributes => timed|location|value);"
        "x = aggregate(t, by => location, compute => {mean => avg(value)},"
        " window => (NOW-1s..NOW]); show(x, 'data');",
        f"""# @name x\nSELECT ?location (AVG(?value) AS ?mean) (MAX(weir:time(?e)) AS ?timed)
        {{ STREAM :in [RANGE 1s] {{ GRAPH ?e {{ {TUPLE} }} }} }} GROUP BY ?location""",
    ),
    (
        "AQL: a filter into a sink",
        "in: Filter(value > 90), Map(location, value): x",
        f"""INSERT {{ STREAM :x {{ {TUPLE} }} }}
        WHERE {{ STREAM :in {{ {TUPLE} FILTER(?value > 90) }} }} ;
        # @name x\nSELECT * {{ STREAM :x {{ {TUPLE} }} }}""",
    ),
    (
        "A state component",
        "SMC x: {A=in.agg[1s,avg]} [A.value > 65 ;; A.value < 35]",
        f"""INSERT {{ ?state :holds ?location STREAM :x {{ [] :at ?location ; :up ?mean }} }}
        WHERE {{ {{ {MEAN} }} FILTER(?mean > 65) FILTER NOT EXISTS {{ [] :holds ?location }}
                 BIND(BNODE() AS ?state) }} ;
        DELETE {{ ?state :holds ?location }}
        INSERT {{ STREAM :x {{ [] :at ?location ; :down ?mean }} }}
        WHERE {{ {{ {MEAN} }} FILTER(?mean < 35) ?state :holds ?location }} ;
        # @name x\nSELECT * {{ STREAM :x {{ [] :at ?location ; :up|:down ?mean }} }}""",
    ),
]


def tuples(count: int) -> Iterator[str]:
    draw = random.Random(1).randrange
    yield PREFIXES
    for n in range(count):
        time = (START + timedelta(milliseconds=n)).isoformat()
        yield (
            f":e{n} {{ :t{n} :location {draw(100)} ; :value {draw(100)} ;"
            f' sosa:resultTime "{time}Z"^^xsd:dateTime }}\n'
        )


def commands(small: str, by_hand: str, events: int) -> list[Command]:
    stream = scratch_file(f"tuples-{events}.trig", tuples(events))
    start: Command = [WEIR, "run", "--format", "count", "--base", "http://example.org/", stream]
    return [[*start, "-q", query_file("language", text)] for text in (small, PREFIXES + by_hand)]


def compare(options: Options, name: str, small: str, by_hand: str) -> list[object]:
    ours, theirs = commands(small, by_hand, options.events(200_000))
    agree(name, run(ours).output, run(theirs).output)
    translated, written = sample(options, lambda: run(ours).cpu, lambda: run(theirs).cpu)
    ratio = translated / written
    return [name, translated, written, ratio, at_most(ratio.median, 1.2)]


def measure(options: Options) -> str:
    rows = [compare(options, *case) for case in CASES]
    return table(["CPU seconds", "Translated", "By hand", "Ratio", "Target"], rows)
