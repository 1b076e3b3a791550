"""Keeps a server with a database busy while statements and subscribers come and go.

    python3 -m tests.heavy.soak --minutes 30

It prints a line of measures for each period, and fails if the last third of the run lies above the
middle one. The first third lets bounded memories fill, such as the notifications kept for resuming.
"""

import argparse
import json
import os
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from tests.cli.support import EX, PREFIXES
from tests.durable.support import CUT_OFF, RULES
from tests.server.support import IN, Server, url

PERIODS = 15
EVENTS_IN_MESSAGE = 6
VISITORS, SETS = 8, 4  # at a time
MEBIBYTE = 1 << 20

# Each measure may grow by this factor, plus this much. Wall-clock latency follows the machine's
# other load, so the processor time of an event is the stricter guard.
ALLOWED = {
    "resident_MiB": (1.05, 1),
    "descriptors": (1, 4),
    "threads": (1, 2),
    "disk_MiB": (1.1, 1),
    "terms": (1.1, 100),  # the fewest in a period, as unused ones are swept only now and then
    "nodes": (1.2, 10),
    "cpu_us_an_event": (1.3, 0),
    "median_ms": (2, 1),
    "p99_ms": (4, 20),
}

SHAPES = [
    "SELECT ?s ?v {{ STREAM :in {{ ?s :v ?v FILTER(?v > 90 && ?s != :x{0}) }} }}",
    "SELECT ?s (AVG(?v) AS ?a{0}) {{ STREAM :in [RANGE 3s STEP 1s] {{ ?s :v ?v }} }} GROUP BY ?s",
    "SELECT (MAX(?v) + {0} AS ?m) {{ STREAM :in [EVENTS 50] {{ ?s :v ?v }} }}",
    "SELECT * {{ ?page :title ?t OPTIONAL {{ ?page :linksTo+ ?o{0} }} }}",
    'SELECT ?t {{ STREAM :in {{ ?s :tag ?t FILTER REGEX(?t, "77$|^x{0}") }} }}',
    "CONSTRUCT {{ [] :saw{0} ?s }} {{ STREAM :in {{ ?s :v 7 }} ?s :n ?n }}",
]


def drain(client):
    with suppress(*CUT_OFF):
        while client.receive():
            pass


class Soak:
    def __init__(self, folder, seed):
        self.folder, self.chance, self.serial = folder, random.Random(seed), 0
        (folder / "load.rq").write_text(PREFIXES + RULES)
        (folder / "hut.csv").write_text("time,air\n")
        self.server = Server(
            f"--db db --rules load.rq --live --linger 5s --checkpoint-every 1M --archive {IN} "
            f"--archive-age 60s --spool spool --send load/alarm=alarms --send {EX}high=highs "
            "--follow hut.csv --into urn:hut --limit ended-statements=1000".split(),
            folder,
        )
        self.process = Path(f"/proc/{self.server.process.pid}")
        self.publisher = self.server.publisher(IN)
        self.follower = self.server.connect()
        self.follower.subscribe(query="load", statement="latest")
        threading.Thread(target=drain, args=(self.follower,), daemon=True).start()
        self.visitors, self.sets, self.terms = deque(), deque(), []
        self.events, self.latencies, self.cpu_before = 0, [], self.cpu_seconds()

    def fresh(self):
        self.serial += 1
        return self.serial

    def query(self):
        return self.chance.choice(SHAPES).format(self.fresh())

    def publish(self):
        """Every event has terms that no other has."""
        text = PREFIXES
        for _ in range(EVENTS_IN_MESSAGE):
            number, sensor, value = self.fresh(), *map(self.chance.randrange, (6, 100))
            text += f':e{number} {{ :s{sensor} :v {value} ; :tag "tag {number}" }}\n'
        started = time.monotonic()
        answer = self.publisher.ask(text)
        assert "ack" in answer, answer
        self.latencies.append(time.monotonic() - started)
        self.events += EVENTS_IN_MESSAGE

    def visit_by_socket(self):
        client, first = self.server.subscribe(self.query())
        self.visitors.append((client, first["spuid"]))

    def visit_stream(self):
        client = self.server.connect()
        self.visitors.append((client, client.subscribe(stream=EX + "high")["spuid"]))

    def visit_by_events(self):
        if self.sets:
            client = self.server.events(f"/queries/{self.chance.choice(self.sets)}/results")
            client.notification()
            self.visitors.append((client, None))

    def register(self):
        self.sets.append(f"set{self.fresh()}")
        self.server.put(self.sets[-1], self.query())
        if len(self.sets) > SETS:
            self.server.succeed("DELETE", f"/queries/{self.sets.popleft()}")

    def replace(self):
        if self.sets:
            self.server.put(self.chance.choice(self.sets), self.query())

    def save_page(self):
        number = self.fresh()
        self.server.update(
            "DELETE WHERE { :page ?p ?o } ; "
            f'INSERT DATA {{ :page :title "Title {number}" ; :part [] ; :linksTo :p{number} }}'
        )

    def ask(self):
        self.server.select(f"SELECT (COUNT(*) AS ?c{self.fresh()}) {{ ?s ?p ?o }}")
        self.terms.append(self.server.metric("terms"))

    def log_row(self):
        with (self.folder / "hut.csv").open("a") as file:
            file.write(f"{datetime.now(UTC).isoformat()},{self.fresh()}.5\n")

    def blunder(self):
        path = url("/streams", stream=IN)
        assert self.server.request("POST", path, f"<urn:e{self.fresh()}> {{ oops").status == 400
        assert self.server.request("PUT", "/queries/bad", "SELECT {").status == 400

    def see_visitors_out(self):
        """Some say goodbye, and the others vanish."""
        while len(self.visitors) > VISITORS:
            client, spuid = self.visitors.popleft()
            if spuid and self.chance.random() < 0.5:
                client.send({"unsubscribe": {"spuid": spuid}})
            client.drop()
            self.server.clients.remove(client)

    def step(self):
        """In turn, so that each period does the same."""
        chores = [
            *[self.visit_by_socket, self.register, self.save_page, self.visit_by_events, self.ask],
            *[self.replace, self.visit_stream, self.log_row, self.blunder],
        ]
        self.publish()
        turn, rest = divmod(self.events // EVENTS_IN_MESSAGE, 2)
        if not rest:
            chores[turn % len(chores)]()
            self.see_visitors_out()

    def cpu_seconds(self):
        fields = (self.process / "stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def measure(self):
        latencies, self.latencies = sorted(self.latencies), []
        cpu, self.cpu_before = self.cpu_seconds() - self.cpu_before, self.cpu_seconds()
        terms, self.terms = min([*self.terms, self.server.metric("terms")]), []
        files = [*(self.folder / "db").iterdir(), *(self.folder / "spool").iterdir()]
        return {
            "resident_MiB": self.server.metric("resident_bytes") / MEBIBYTE,
            "descriptors": len(list((self.process / "fd").iterdir())),
            "threads": len(list((self.process / "task").iterdir())),
            "disk_MiB": sum(file.stat().st_size for file in files) / MEBIBYTE,
            "terms": terms,
            "nodes": self.server.metric("network_nodes"),
            "cpu_us_an_event": 1e6 * cpu / (len(latencies) * EVENTS_IN_MESSAGE),
            "median_ms": 1e3 * statistics.median(latencies),
            "p99_ms": 1e3 * latencies[len(latencies) * 99 // 100],
        }

    def run(self, seconds, rate):
        """Yields the measures of each period. `rate` is in events a second."""
        due = started = time.monotonic()
        for period in range(1, PERIODS + 1):
            while not self.latencies or time.monotonic() < started + seconds * period / PERIODS:
                self.step()
                due = max(due + EVENTS_IN_MESSAGE / rate, time.monotonic() - 1)
                time.sleep(max(0, due - time.monotonic()))
            yield self.measure()

    def stop(self):
        self.server.clients.remove(self.follower)  # its reader ends with the server
        errors = [line for line in self.server.log().splitlines() if '"level":"error"' in line]
        self.server.stop()
        self.follower.drop()
        assert not errors, [json.loads(line) for line in errors[:5]]


def growth(periods):
    """A line for each measure whose median in the last third is too far above the middle one's."""
    third = len(periods) // 3
    for name, (factor, slack) in ALLOWED.items():
        middle, last = (
            statistics.median(period[name] for period in part)
            for part in (periods[third : 2 * third], periods[2 * third :])
        )
        if last > middle * factor + slack:
            yield f"{name} grew from {middle:.1f} to {last:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--rate", type=float, default=120, help="events a second (120)")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    periods = []
    with tempfile.TemporaryDirectory() as folder:
        soak = Soak(Path(folder), options.seed)
        try:
            print(*ALLOWED)
            for period in soak.run(60 * options.minutes, options.rate):
                periods.append(period)
                print(*(f"{value:{len(name)}.1f}" for name, value in period.items()), flush=True)
        finally:
            soak.stop()
    faults = list(growth(periods))
    print(f"{soak.events} events:", "; ".join(faults) or "level")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
