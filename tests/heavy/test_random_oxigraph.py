"""The one-shot evaluator against Oxigraph, on random data, updates and queries.

RANDOM_SEEDS="FIRST COUNT" picks the scenarios, which have four queries each. The generator's rules
say where they steer around Oxigraph, and why.
"""

import os
import re
import subprocess
import unittest
from collections import Counter

from tests.support import BUILD, missing

try:
    import pyoxigraph
except ImportError:
    pyoxigraph = None

SHOWN = 20
NUMBER = re.compile(r'"([^"]*)"\^\^(<[^>]*#(?:integer|decimal|double)>)')


def by_value(cell):
    """Oxigraph does not keep a number's spelling, and has 18 places for every decimal."""
    return NUMBER.sub(lambda number: f"{float(number[1]):.12g}^^{number[2]}", cell)


def row_of(cells):
    return " ".join(sorted(by_value(cell) for cell in cells if cell))


def oxigraph_rows(store, query):
    result = store.query(query)
    if isinstance(result, pyoxigraph.QueryBoolean):
        return Counter([""] if result else [])
    names = result.variables
    return Counter(
        row_of(f"{name}={row[name]}" for name in names if row[name] is not None) for row in result
    )


def update(store, request):
    store.update(request)
    # In weir, a graph exists only while it has a triple.
    for graph in list(store.named_graphs()):
        if not any(store.quads_for_pattern(None, None, None, graph)):
            store.remove_graph(graph)


def records(lines):
    """Each line but a row, as its kind, its text and the rows after it."""
    record = None
    for line in lines:
        kind, text = line.rstrip("\n").split(" ", 1)
        if kind == "row":
            record[2][row_of(text.split("\t"))] += 1
            continue
        if record:
            yield record
        record = kind, text, Counter()
    if record:
        yield record


class RandomQueries(unittest.TestCase):
    def test_answers_equal_oxigraphs(self):
        if not pyoxigraph:
            missing("pyoxigraph")
        seeds = os.environ.get("RANDOM_SEEDS", "1 1000").split()
        faults, asked, answered = {}, 0, 0
        command = [BUILD / "random-answers", *seeds]
        with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as weir:
            for kind, text, rows in records(weir.stdout):
                if kind == "scenario":
                    seed, store = text, pyoxigraph.Store()
                elif kind == "update":
                    update(store, text)
                else:
                    asked += 1
                    answered += bool(rows)
                    expected = oxigraph_rows(store, text)
                    if rows != expected:
                        data = " . ".join(sorted(map(str, store)))
                        faults[text] = (
                            f"seed {seed}: {text}\non {data}\n"
                            f"only weir: {dict(rows - expected)}\n"
                            f"only Oxigraph: {dict(expected - rows)}"
                        )
        self.assertEqual(weir.returncode, 0)
        self.assertGreater(answered, asked / 3, "too few queries have an answer to test anything")
        shortest = "\n\n".join(faults[text] for text in sorted(faults, key=len)[:SHOWN])
        self.assertFalse(len(faults), f"of {asked} answers differ. The shortest:\n{shortest}")
