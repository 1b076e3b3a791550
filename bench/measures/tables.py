"""weir run on CSV: beside the same events as TriG, and its memory as the file grows."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bench.harness import (
    WEIR,
    Options,
    Usage,
    agree,
    at_least,
    at_most,
    number,
    peak_mebibytes,
    query_file,
    run,
    sample,
    scratch_file,
    table,
)

COLUMNS = 5
QUERY = """PREFIX sosa: <http://www.w3.org/ns/sosa/>
SELECT ?v { STREAM <urn:weir:input> { [] sosa:hasSimpleResult ?v } FILTER(?v >= 99) }"""


def tenths(row: int, column: int) -> int:
    return (row * 37 + column * 101) % 1000


def lines(rows: int) -> Iterator[str]:
    start = datetime(2026, 1, 1, tzinfo=UTC)
    yield "time," + ",".join(f"t{column} (C)" for column in range(COLUMNS)) + "\n"
    for row in range(rows):
        values = ",".join(str(tenths(row, column) / 10) for column in range(COLUMNS))
        yield f"{start + timedelta(seconds=row):%Y-%m-%d %H:%M:%S},{values}\n"


def read(path: Path, rows: int) -> Usage:
    query = query_file("tables", QUERY)
    usage = run([WEIR, "run", "--query", query, "--format", "count", "--stats", path])
    expected = sum(tenths(row, column) >= 990 for row in range(rows) for column in range(COLUMNS))
    agree("rows", int(usage.output.split()[1]), expected)
    return usage


def measure(options: Options) -> str:
    few, many = options.events(50_000), options.events(500_000)
    short, long = (scratch_file(f"table-{rows}.csv", lines(rows)) for rows in (few, many))
    trig = scratch_file(f"table-{few}.trig", [run([WEIR, "convert", short]).output.decode()])
    ours, theirs = sample(
        options,
        lambda: few * COLUMNS / read(short, few).cpu,
        lambda: few * COLUMNS / read(trig, few).cpu,
    )
    ratio = ours / theirs
    speed = [f"{few:,} rows of {COLUMNS}", ours, theirs, ratio, at_least(ratio.median, 1)]
    small, large = peak_mebibytes(read(short, few)), peak_mebibytes(read(long, many))
    peaks = ["CSV", small, large, number(large / small), at_most(large / small, 1.1)]
    lengths = [f"{rows:,} rows" for rows in (few, many)]
    return (
        table(["Observations a CPU second", "CSV", "TriG", "Ratio", "Target"], [speed])
        + "\n"
        + table(["Peak resident MiB", *lengths, "Ratio", "Target"], [peaks])
    )
