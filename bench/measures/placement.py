"""The traffic simulation on real servers: how many events leave the node where they arise."""

import json
import socket
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import timedelta
from itertools import groupby
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote
from urllib.request import urlopen

from bench import traffic
from bench.harness import ROOT, WEIR, Options, agree, table

EX = "http://example.org/"
DISTRICTS, GATEWAYS = 6, 2
NODES = [f"district{n}" for n in range(DISTRICTS)] + [f"users{n}" for n in range(GATEWAYS)]
STREAMS = {"occupancy": "InductiveLoop", "speed": "Car", "user": "User"}
QUERIES = [ROOT / "examples/traffic/congestion.smc", ROOT / "examples/traffic/near.rq"]
PATIENCE = 300

# The node, the stream, the time, and the event as TriG.
Event = tuple[str, str, str, str]

# The query, the time of the report, and the row as JSON.
Row = tuple[str, str | None, str]


def events(count: int) -> Iterator[Event]:
    """Those of one second are spread over it, so that they have one order on any node."""
    for second, readings in groupby(traffic.readings(count), lambda reading: reading.second):
        for index, (_, kind, road, value) in enumerate(readings):
            at = traffic.START + timedelta(
                seconds=second, milliseconds=index, microseconds=second % 1000
            )
            stamp = f"{at:%Y-%m-%dT%H:%M:%S.%fZ}"
            node = f"users{value % GATEWAYS}" if kind == "user" else f"district{road % DISTRICTS}"
            tuple_ = f"[] :location {road} ; :{'user' if kind == 'user' else 'value1'} {value}"
            name = f":e{second}-{index}"
            text = f'{name} prov:generatedAtTime "{stamp}"^^xsd:dateTime . {name} {{ {tuple_} }}\n'
            yield node, STREAMS[kind], stamp, text


def catalogue(urls: dict[str, str]) -> Iterator[str]:
    yield f"PREFIX : <{EX}> PREFIX place: <urn:weir:placement:>"
    yield ":near place:deliverTo place:Origin . :User place:regionKey :user ."
    yield ":InductiveLoop place:regionKey :location . :Car place:regionKey :location ."
    for node, url in urls.items():
        yield f':{node} a place:Node ; place:url "{url}" .'
    for n in range(GATEWAYS):
        users = " , ".join(map(str, range(n, traffic.USERS, GATEWAYS)))
        source = f"place:node :users{n} ; place:rate 2.5 ; place:region {users}"
        yield f":User place:source [ {source} ] ."
    for n in range(DISTRICTS):
        roads = " , ".join(map(str, range(n, len(traffic.ROADS), DISTRICTS)))
        for stream, rate in (("InductiveLoop", 10), ("Car", 1.9)):
            source = f"place:node :district{n} ; place:rate {rate} ; place:region {roads}"
            yield f":{stream} place:source [ {source} ] ."
        for gateway in range(GATEWAYS):
            yield f"[] a place:Link ; place:from :district{n} ; place:to :users{gateway} ."


def nearness() -> Iterator[str]:
    yield f"PREFIX : <{EX}>"
    for road, ways in enumerate(traffic.NEXT):
        near = sorted({far for via in ways for far in traffic.NEXT[via]})
        yield f"[] :from {road} ; :near {' , '.join(map(str, near))} ."


def reserve_port(stack: ExitStack) -> int:
    """It stays bound, so that nothing else gets it. A server with SO_REUSEADDR can listen."""
    holder = stack.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return int(holder.getsockname()[1])


def start_nodes(stack: ExitStack) -> dict[str, str]:
    ports = [reserve_port(stack) for _ in NODES]
    allowed = [f"--allow-remote=http://127.0.0.1:{port}" for port in ports]
    for port in ports:
        command = [str(WEIR), "serve", f"--port={port}", "--log=error", "--lateness=1m", *allowed]
        process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
        stack.callback(process.terminate)
        assert process.stdout
        process.stdout.readline()
    return {node: f"http://127.0.0.1:{port}" for node, port in zip(NODES, ports, strict=True)}


def call(url: str, body: str | None = None) -> Any:
    with urlopen(url, None if body is None else body.encode(), PATIENCE) as answer:
        return json.load(answer)


def play(urls: dict[str, str], played: list[Event]) -> None:
    """A minute of each stream at a time. The nodes' lateness puts those back in order."""

    def message_of(event: Event) -> tuple[str, str, str]:
        return event[2][: len("2026-01-01T00:00")], event[0], event[1]

    for (_, node, stream), run in groupby(sorted(played, key=message_of), message_of):
        body = traffic.PREFIXES + "".join(event[3] for event in run)
        call(f"{urls[node]}/streams?format=trig&stream={quote(EX + stream)}", body)
    for url in urls.values():
        call(f"{url}/clocks/recorded?end&time={played[-1][2]}", "")


def drain(urls: dict[str, str], plan: Any) -> None:
    deadline = time.monotonic() + PATIENCE
    for part in plan["parts"]:
        while any(
            outlet["queued"]
            for listed in call(f"{urls[part['node']]}/parts")["parts"]
            if listed["part"] == part["part"]
            for output in listed["outputs"]
            for outlet in output["outlets"]
        ):
            assert time.monotonic() < deadline, "the links never came to rest"
            time.sleep(0.05)


def row_of(name: str, time: str | None, row: Any) -> Row:
    return name, time, json.dumps(row, sort_keys=True)


def follow(stack: ExitStack, urls: dict[str, str], plan: Any) -> list[tuple[str, str, IO[bytes]]]:
    """For each place where a query reports: its set's URL, its name, and a subscription."""
    followers = []
    for part in plan["parts"]:
        url, name = urls[part["node"]], f"part-{part['part']}"
        for query in part["queries"]:
            address = f"{url}/subscribe?query={name}&statement={quote(query)}"
            answer = stack.enter_context(urlopen(address, timeout=PATIENCE))
            next(notifications(answer))
            followers.append((f"{url}/queries/{name}?format=json", query, answer))
    return followers


def notifications(answer: IO[bytes]) -> Iterator[Any]:
    for line in answer:
        if line.startswith(b"data: "):
            yield json.loads(line.removeprefix(b"data: "))["notification"]


def rows_followed(url: str, query: str, answer: IO[bytes]) -> Iterator[Row]:
    left = next(each["added"] for each in call(url)["statements"] if each["name"] == query)
    while left > 0:
        notification = next(notifications(answer))
        rows = notification["addedResults"]["results"]["bindings"]
        yield from (row_of(query, notification["time"], row) for row in rows)
        left -= len(rows)


def simulate(count: int) -> tuple[int, int, Counter[str]]:
    """The events taken and sent, and each query's number of rows, which must be one engine's."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        urls, played = start_nodes(stack), list(events(count))
        (folder / "city.ttl").write_text("\n".join(catalogue(urls)))
        (folder / "near.ttl").write_text("\n".join(nearness()))

        def weir(command: str, *arguments: str | Path) -> str:
            line = [WEIR, command, "--catalogue=city.ttl", *arguments]
            return subprocess.check_output(line, cwd=folder, text=True)

        query = [f"--base={EX}", "--data=near.ttl", *(f"--query={path}" for path in QUERIES)]
        plan = json.loads(weir("deploy", "--format=json", *query))
        followers = follow(stack, urls, plan)
        play(urls, played)
        drain(urls, plan)
        (status,) = json.loads(weir("status", "--format=json"))["deployments"]
        found = Counter(row for each in followers for row in rows_followed(*each))
        for stream in STREAMS.values():
            text = "".join(event[3] for event in played if event[1] == stream)
            (folder / f"{stream}.trig").write_text(traffic.PREFIXES + text)
            query.append(f"--stream={EX}{stream}={stream}.trig")
        reports = map(json.loads, weir("run", "--format=jsonl", *query).splitlines())
        whole = Counter(row_of(r["query"], r["time"], row) for r in reports for row in r["added"])
        agree("rows that only one way gives", sorted(found - whole), sorted(whole - found))
        return status["taken"], status["sent"], Counter(name for name, _, _ in found.elements())


def measure(options: Options) -> str:
    taken, sent, rows = simulate(options.events(100_000))
    heading = ["Events", "Congestion", "Near a user", "Sent between nodes", "Share"]
    counts = [f"{each:,}" for each in (taken, rows["Congestion"], rows["near"], sent)]
    return table(heading, [[*counts, f"{sent / taken:.2%}"]])
