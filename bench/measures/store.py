"""The store's size and loading time at ten million quads, beside pyoxigraph in memory."""

from bench.graphs import graph_file, load_and_ask, oxigraph, weir_store
from bench.harness import Options, agree, at_least, at_most, number, table


def measure(options: Options) -> str:
    peer = oxigraph()
    data = graph_file(options.events(10_000_000), has_graphs=True)
    [ours], [theirs] = (load_and_ask(driver, data) for driver in (weir_store(), peer))
    agree("quads", ours["quads"], theirs["quads"])
    [triples] = load_and_ask(weir_store(), graph_file(options.events(1_000_000)))
    ratio = theirs["seconds"] / ours["seconds"]
    size, triple_size = (record["bytes"] / record["quads"] for record in (ours, triples))
    return table(
        [f"{ours['quads']:,} quads, a graph for each five; one run", "", "Goal"],
        [
            ["CPU seconds to load: weir", number(ours["seconds"]), ""],
            ["CPU seconds to load: pyoxigraph", number(theirs["seconds"]), ""],
            ["Times as fast", number(ratio), at_least(ratio, 3)],
            ["Bytes a quad, all indexes", number(size), at_most(size, 48)],
            [
                f"The same for {triples['quads']:,} triples in the default graph",
                number(triple_size),
                "",
            ],
        ],
    )
