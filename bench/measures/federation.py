"""The requests that a federated join makes, counted by the endpoint."""

import json

from bench.harness import (
    WEIR,
    Command,
    Options,
    agree,
    at_most,
    query_file,
    run,
    scratch_file,
    table,
)
from bench.sockets import Listener, listening

ROWS = 10_000
REQUESTS_MAX = 100
PREFIX = "PREFIX : <http://example.org/>\n"
STORED = "?s a :Thing"
JOINS = {
    "one-shot": ("query", STORED, ""),
    "standing, by subscription": ("run", STORED, ""),
    "standing, polled once": ("run", STORED, "[EVERY 1h]"),
    "standing, looked up": ("run", STORED, "[LOOKUP]"),
    "looked up for each event": ("run", "STREAM :in { ?s a :Thing }", "[LOOKUP]"),
}


def responses(server: Listener) -> int:
    """With those to the requests that read the counters."""
    return sum(server.metric(f'http_responses_total{{class="{c}xx"}}') for c in (2, 1))


def rows_of(command: str, output: bytes) -> set[tuple[str, str]]:
    if command == "query":
        found = json.loads(output)["results"]["bindings"]
    else:
        found = [row for line in output.splitlines() for row in json.loads(line)["added"]]
    return {(row["s"]["value"].rpartition("/")[2], row["v"]["value"]) for row in found}


def join(server: Listener, command: str, local: str, manner: str) -> int:
    endpoint = f"http://127.0.0.1:{server.port}/sparql"
    text = f"{PREFIX}SELECT ?s ?v {{ {local} SERVICE <{endpoint}> {manner} {{ ?s :value ?v }} }}"
    query = query_file("federation", text)
    things = [f":s{n} a :Thing ." for n in range(ROWS)]
    inputs: Command
    if local == STORED:
        inputs = ["--data", scratch_file("things.ttl", [PREFIX, *things])]
    else:
        events = (f":e{n} {{ {thing} }}\n" for n, thing in enumerate(things))
        inputs = [scratch_file("things.trig", [PREFIX, *events])]
    statement: Command = [query] if command == "query" else ["--query", query]
    start, before = responses(server), responses(server)
    usage = run([WEIR, command, "--allow-remote", endpoint, *inputs, *statement])
    expected = {(f"s{n}", str(n)) for n in range(ROWS)}
    agree("right rows", len(rows_of(command, usage.output) & expected), ROWS)
    return responses(server) - before - (before - start)


def measure(_: Options) -> str:
    values = (f":s{n} :value {n} .\n" for n in range(2 * ROWS))
    data = scratch_file("values.ttl", [PREFIX, *values])
    with listening([WEIR, "serve", "--port=0", "--log=error", "--data", data]) as server:
        counts = {name: join(server, *how) for name, how in JOINS.items()}
    rows = [[name, str(count), at_most(count, REQUESTS_MAX)] for name, count in counts.items()]
    return table([f"A join of {ROWS:,} rows", "Requests", "Target"], rows)
