"""One-triple updates under a standing query, by store size, beside pyoxigraph asking again."""

import json
import random
from collections.abc import Iterator
from functools import partial
from typing import Any

from bench.graphs import PREFIX, QUERIES, graph_file, load_and_ask, oxigraph, rows_of
from bench.harness import (
    BUILD,
    Options,
    agree,
    at_least,
    at_most,
    number,
    run,
    sample,
    scratch_file,
    table,
)

STANDING = ["star, filtered", "aggregate, by join"]
PAIRS = 100_000


def requests(triples: int) -> Iterator[str]:
    """Observations from all over the store each gain a value, and lose it again."""
    pick = random.Random(1).randrange
    for _ in range(PAIRS):
        triple = f":observation{pick(triples // 6)} :value 100.5"
        for verb in ("INSERT", "DELETE"):
            yield f"{PREFIX}{verb} DATA {{ {triple} }}\n"


def update(triples: int, query: str) -> Any:
    updates = scratch_file(f"updates-{PAIRS}-{triples}.ru", requests(triples))
    command = [str(BUILD / "bench-updates"), str(graph_file(triples)), PREFIX + query, str(updates)]
    record = json.loads(run(command).output)
    agree("reports", record["reports"], 2 * PAIRS)
    return record


def microseconds(triples: int, query: str) -> float:
    return float(1e6 * update(triples, query)["seconds"])


def measure(options: Options) -> str:
    large = options.events(1_000_000)
    small = large // 10
    queries = [QUERIES[name] for name in STANDING]
    _, *answers = load_and_ask(oxigraph(), graph_file(large), queries)
    lines: list[list[object]] = []
    for name, query, answer in zip(STANDING, queries, answers, strict=True):
        agree(name, rows_of(update(large, query)["rows"]), rows_of(answer["rows"]))
        few, many = sample(options, *(partial(microseconds, n, query) for n in (small, large)))
        growth, again = many / few, 1e6 * answer["seconds"]
        lead = again / many.median
        lines += [
            [name, f"µs an update, {small:,} triples", few, ""],
            ["", f"µs an update, {large:,} triples", many, ""],
            ["", "ratio", growth, at_most(growth.median, 1.5)],
            ["", "µs for pyoxigraph to ask again, one run", number(again), ""],
            ["", "times as fast", number(lead), at_least(lead, 1000)],
        ]
    return table(["Query", "", "", "Goal"], lines)
