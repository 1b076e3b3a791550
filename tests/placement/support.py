"""Catalogues of real servers on loopback, and what one engine would report in their place."""

import json
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from tests.loopback import reserve_port
from tests.server.support import Server, ServerTest, url, wait_for
from tests.support import weir

EX = "http://example.org/"
PREFIXES = f"""PREFIX : <{EX}>
PREFIX place: <urn:weir:placement:>
PREFIX prov: <http://www.w3.org/ns/prov#>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
"""
START = datetime(2020, 2, 28, 23, 59, tzinfo=UTC)


class Event(NamedTuple):
    millis: int
    node: str
    stream: str
    values: dict


def stamp(millis):
    return (START + timedelta(milliseconds=millis)).isoformat(timespec="milliseconds")[:-6] + "Z"


def trig(events):
    return PREFIXES + "".join(
        f':e{e.millis} prov:generatedAtTime "{stamp(e.millis)}"^^xsd:dateTime . :e{e.millis} '
        f"{{ [] {' ; '.join(f':{name} {value}' for name, value in e.values.items())} }}\n"
        for e in events
    )


def row_key(time, row):
    """A time as an instant, since a sensor spells it in its own way."""

    def value(term):
        kind = term.get("datatype", "")
        is_time = kind.endswith("#dateTime")
        return kind, datetime.fromisoformat(term["value"]) if is_time else term["value"]

    when = time and datetime.fromisoformat(time)
    return when, tuple(sorted((name, value(term)) for name, term in row.items()))


def rows_by_query(output):
    rows = defaultdict(Counter)
    for report in map(json.loads, output.splitlines()):
        rows[report["query"]].update(row_key(report["time"], row) for row in report["added"])
    return {name: found for name, found in rows.items() if found}


class PlacementTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.nodes, self.ports, self.options = {}, {}, {}
        self.tls = None
        self.addCleanup(self.stop_all)

    def stop_all(self):
        while self.nodes:
            self.nodes.popitem()[1].stop()

    def start(self, *names, durable=False, options=()):
        """Each may send to all the others."""
        self.ports |= {name: reserve_port() for name in names}
        allowed = [f"--allow-remote={self.address(name)}" for name in self.ports]
        for name in names:
            kept = ["--db", f"{name}.db"] if durable else []
            self.options[name] = ["--port", self.ports[name], *allowed, *kept, *options]
            self.restart(name)

    def address(self, name):
        return f"{'https' if self.tls else 'http'}://127.0.0.1:{self.ports[name]}"

    def restart(self, name):
        self.nodes[name] = Server(self.options[name], self.folder, self.tls)

    def kill(self, name):
        self.nodes.pop(name).kill()

    def catalogue(self, text):
        nodes = "".join(
            f':{n} a place:Node ; place:url "{self.address(n)}" .\n' for n in self.ports
        )
        self.write("catalogue.ttl", PREFIXES + text + "\n" + nodes)

    def query(self, name, text):
        self.write(name, PREFIXES + text if name.endswith((".rq", ".ru")) else text)
        return name

    def weir(self, command, *arguments, status=0):
        base = ["--base", EX] if command != "status" else []
        done = weir(command, "--catalogue", "catalogue.ttl", *base, *arguments, cwd=self.folder)
        self.assertEqual(done.returncode, status, done.stderr + done.stdout)
        return done

    def plan(self, *arguments, command="plan"):
        return json.loads(self.weir(command, "--format", "json", *arguments).stdout)

    def deploy(self, *arguments):
        return self.plan(*arguments, command="deploy")

    def status(self, status=0):
        done = self.weir("status", "--format", "json", status=status)
        return {each["name"]: each for each in json.loads(done.stdout)["deployments"]}

    def parts(self, node):
        return {part["part"]: part for part in self.nodes[node].get("/parts").json["parts"]}

    def assert_nothing_deployed(self):
        for name, node in self.nodes.items():
            self.assertEqual(self.parts(name), {})
            self.assertEqual(node.get("/queries").json["queries"], [])
            self.assertEqual(node.select("SELECT * { GRAPH ?g { ?s ?p ?o } }"), [])

    def follow(self, plan):
        """A subscriber for each place where a query reports."""
        followers = []
        for part in plan["parts"]:
            for name in part["queries"]:
                client = self.nodes[part["node"]].connect()
                first = client.subscribe(query=f"part-{part['part']}", statement=name)
                followers.append((part, name, client, first, self.reports_of(part, name)))
        return followers

    def reports_of(self, part, name):
        path = url(f"/queries/part-{part['part']}", format="json")
        statements = self.nodes[part["node"]].succeed("GET", path).json["statements"]
        return next(each["reports"] for each in statements if each["name"] == name)

    def publish(self, events):
        """Node by node, so that the events of one are far ahead of the next one's."""
        in_order = sorted(events, key=lambda event: (event.node, event.millis))
        for (node, stream), run in groupby(in_order, lambda event: (event.node, event.stream)):
            self.nodes[node].publish(trig(run), EX + stream)

    def end(self, millis):
        for node in self.nodes.values():
            node.succeed("POST", url("/clocks/recorded", time=stamp(millis), end=""))

    def drain(self, plan):
        """A part comes after those that feed it, so nothing is left behind it."""

        def is_drained(part):
            listed = self.parts(part["node"])[part["part"]]
            outlets = [each for output in listed["outputs"] for each in output["outlets"]]
            return not any(each["queued"] for each in outlets)

        for part in plan["parts"]:
            if part["target"] == "weir":
                wait_for(lambda part=part: is_drained(part))

    def collect(self, plan, followers):
        self.drain(plan)
        rows = defaultdict(Counter)
        for part, name, client, first, before in followers:
            count = self.reports_of(part, name) - before
            for note in [first, *(client.notification() for _ in range(count))]:
                added = note["addedResults"]["results"]["bindings"]
                time = note["time"] if note is not first else None
                rows[name].update(row_key(time, row) for row in added)
            client.drop()
        return {name: found for name, found in rows.items() if found}

    def on_one_engine(self, arguments, events, until):
        streams = []
        for name in sorted({event.stream for event in events}):
            ordered = sorted((e for e in events if e.stream == name), key=lambda e: e.millis)
            streams += ["--stream", f"{EX}{name}={self.write(f'{name}.trig', trig(ordered))}"]
        files = [f"--query={each}" if each[0] != "-" else each for each in arguments]
        return rows_by_query(self.weir("run", *files, *streams, "--until", stamp(until)).stdout)

    def assert_same_rows(self, found, expected, context=""):
        self.assertEqual(set(found), set(expected), context)
        for name, rows in expected.items():
            extra, lacking = found[name] - rows, rows - found[name]
            self.assertFalse(
                extra or lacking,
                f"{name}: of {rows.total()} rows, {extra.total()} too many {list(extra)[:2]} and "
                f"{lacking.total()} too few {list(lacking)[:2]}\n{context}",
            )

    def compare(self, arguments, events, *options):
        """Deploys, plays and removes. Returns the plan, and the rows that both ways gave."""
        until = max(event.millis for event in events) + 600_000
        plan = self.deploy("--name", "compared", *arguments, *options)
        followers = self.follow(plan)
        self.publish(events)
        self.end(until)
        found = self.collect(plan, followers)
        self.weir("deploy", "--remove", "compared")
        texts = [(self.folder / each).read_text() for each in arguments if each[0] != "-"]
        texts += [f"== {part['label']} on {part['node']}\n{part['text']}" for part in plan["parts"]]
        self.assert_same_rows(found, self.on_one_engine(arguments, events, until), "\n".join(texts))
        return plan, found


def placed(plan):
    return sorted((part["node"], part["label"]) for part in plan["parts"])
