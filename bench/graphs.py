"""A static graph of sites, sensors and their observations, queries on it, and who runs them."""

import json
import os
import random
import subprocess
import sys
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from bench.harness import BUILD, ROOT, Command, UnavailableError, digest, run, scratch_file

NS = "http://example.org/"
PREFIX = f"PREFIX : <{NS}> "
XSD = "http://www.w3.org/2001/XMLSchema#"
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"

QUERIES = {
    "star, one subject": "SELECT ?p ?o { :sensor7 ?p ?o }",
    "star, selective": "SELECT * { ?o :value ?v ; :time ?t ; :by :sensor7 ; a :Observation }",
    "star, filtered": "SELECT ?o ?s ?t { ?o :by ?s ; :time ?t ; :value ?v FILTER(?v > 90) }",
    "star, whole": "SELECT * { ?o a :Observation ; :by ?s ; :value ?v ; :time ?t }",
    "star, optional": "SELECT ?s ?l ?n { ?s :model ?m ; :label ?l OPTIONAL { ?s :note ?n } }",
    "chain, anchored": "SELECT ?o ?v { ?o :value ?v ; :by ?s . ?s :at ?x . ?x :in :site3 }",
    "chain, whole": "SELECT ?o ?y { ?o :by ?s . ?s :at ?x . ?x :in ?y }",
    "chain, triangle": "SELECT * { ?a :near ?b . ?b :near ?c . ?c :near ?a }",
    "chain, not exists": "SELECT ?a ?b { ?a :near ?b FILTER NOT EXISTS { ?b :note ?n } }",
    "chain, minus": "SELECT ?s { ?s :model ?m MINUS { ?o :by ?s ; :quality 0 } }",
    "aggregate, count": "SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p",
    "aggregate, by join": "SELECT ?m (AVG(?v) AS ?mean) (MAX(?v) AS ?most) "
    "{ ?o :value ?v ; :by ?s . ?s :model ?m } GROUP BY ?m",
    "aggregate, distinct": "SELECT ?q (COUNT(DISTINCT ?s) AS ?n) { ?o :quality ?q ; :by ?s } "
    "GROUP BY ?q",
    "top ten": "SELECT ?o ?v { ?o :value ?v } ORDER BY DESC(?v) ?o LIMIT 10",
    "text filter": 'SELECT ?s { ?s :label ?l FILTER(REGEX(?l, "7.*3$")) }',
    "path, descendants": "SELECT ?s { ?s :at/:in* :site1 }",
    "path, all pairs": "SELECT ?x ?y { ?x :in+ ?y }",
    "path, cyclic": "SELECT ?s { :sensor7 :near+ ?s }",
}


def statements(count: int, has_graphs: bool) -> Iterator[str]:
    """At least `count` lines. With graphs, each observation has one of its own, as events do."""
    pick = random.Random(1).randrange
    sensors = count // 100
    sites = sensors // 4
    for site in range(1, sites):
        yield f"<{NS}site{site}> <{NS}in> <{NS}site{(site - 1) // 3}> .\n"
    for number in range(sensors):
        sensor = f"<{NS}sensor{number}>"
        yield f"{sensor} <{NS}at> <{NS}site{pick(sites)}> .\n"
        yield f"{sensor} <{NS}model> <{NS}model{pick(50)}> .\n"
        yield f'{sensor} <{NS}label> "Sensor {number}"@en .\n'
        for _ in range(3):
            yield f"{sensor} <{NS}near> <{NS}sensor{(number + pick(41) - 20) % sensors}> .\n"
        if number % 4 == 0:
            yield f'{sensor} <{NS}note> "checked {pick(1000)} times" .\n'
    start = datetime(2024, 1, 1, tzinfo=UTC)
    for number in range(count * 94 // 500):
        subject = f"<{NS}observation{number}>"
        end = f"<{NS}event{number}> .\n" if has_graphs else ".\n"
        time = (start + timedelta(seconds=number)).isoformat().replace("+00:00", "Z")
        yield (
            f"{subject} {TYPE} <{NS}Observation> {end}"
            f"{subject} <{NS}by> <{NS}sensor{pick(sensors)}> {end}"
            f'{subject} <{NS}value> "{pick(100)}.{pick(10)}{1 + pick(9)}"^^<{XSD}decimal> {end}'
            f'{subject} <{NS}time> "{time}"^^<{XSD}dateTime> {end}'
            f'{subject} <{NS}quality> "{pick(10)}"^^<{XSD}integer> {end}'
        )


def graph_file(count: int, has_graphs: bool = False) -> Path:
    name = f"{digest(Path(__file__).read_bytes())}-graph-{count}.{'nq' if has_graphs else 'nt'}"
    return scratch_file(name, statements(count, has_graphs))


def weir_store() -> Command:
    return [BUILD / "bench-store"]


def oxigraph() -> Command:
    python = os.environ.get("WEIR_OXIGRAPH_PYTHON", sys.executable)
    if subprocess.run(
        [python, "-c", "import pyoxigraph"], capture_output=True, check=False
    ).returncode:
        raise UnavailableError("set WEIR_OXIGRAPH_PYTHON to a Python that has pyoxigraph")
    return [python, ROOT / "bench/drivers/oxigraph.py"]


def load_and_ask(driver: Command, data: Path, queries: Sequence[str] = ()) -> list[dict[str, Any]]:
    """The record of the loading, then that of each query."""
    output = run([*driver, data, *(PREFIX + query for query in queries)]).output
    return [json.loads(line) for line in output.splitlines()]


def rows_of(tsv: str) -> list[list[str]]:
    """Sorted, with columns by name, and numbers by value as Oxigraph respells them."""

    def field(text: str) -> str:
        return f"{float(text):.12g}" if text[:1].isdigit() else text

    names, *rows = (line.split("\t") for line in tsv.splitlines())
    order = sorted(range(len(names)), key=names.__getitem__)
    return sorted([field(row[column]) for column in order] for row in rows)
