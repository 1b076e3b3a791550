"""Loading a million triples and asking one-shot queries, beside pyoxigraph in memory."""

from bench.graphs import QUERIES, graph_file, load_and_ask, oxigraph, rows_of, weir_store
from bench.harness import Options, Samples, agree, at_least, table


def measure(options: Options) -> str:
    drivers = [weir_store(), oxigraph()]
    data = graph_file(options.events(1_000_000))
    rounds = [
        [load_and_ask(driver, data, list(QUERIES.values())) for driver in drivers]
        for _ in range(options.repeats)
    ]
    lines = []
    for index, name in enumerate(["loading", *QUERIES]):
        ours, theirs = (records[index] for records in rounds[0])
        if index:
            rows = rows_of(ours["rows"])
            agree(name, rows, rows_of(theirs["rows"]))
        else:
            agree(name, ours["quads"], theirs["quads"])
        weir, peer = (
            Samples(tuple(1000 * records[side][index]["seconds"] for records in rounds))
            for side in range(len(drivers))
        )
        count = len(rows) if index else ours["quads"]
        ratio = peer / weir
        lines.append([name, f"{count:,}", weir, peer, ratio, at_least(ratio.median, 1)])
    return table(["CPU milliseconds", "Rows", "weir", "pyoxigraph", "Times as fast", "Goal"], lines)
