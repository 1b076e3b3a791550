"""Subscribers that keep a table, and servers that come back on the port that they had."""

import json
from collections import Counter

from tests.cli.support import EX, PREFIXES, event
from tests.durable.support import DurableTest
from tests.federation.support import FederationTest
from tests.server.support import added, removed
from tests.support import weir


def results(*rows):
    """Of ?s, an IRI, and ?v, a string."""
    terms = [
        {"s": {"type": "uri", "value": EX + s}, "v": {"type": "literal", "value": v}}
        for s, v in rows
    ]
    return json.dumps({"head": {"vars": ["s", "v"]}, "results": {"bindings": terms}})


def events(*triples):
    return "".join(event(number, each) for number, each in enumerate(triples))


class Table:
    """What a subscriber holds, and every row that it has been given."""

    def __init__(self, server, text=None, **members):
        self.client = server.connect()
        if text:
            members["sparql"] = PREFIXES + text
        self.rows, self.added, self.removed = Counter(), [], []
        self.take(self.client.subscribe(**members))

    def take(self, notification):
        self.last = notification
        self.failures = notification["failures"]
        self.added += added(notification)
        self.removed += removed(notification)
        self.rows += Counter(added(notification))
        self.rows -= Counter(removed(notification))

    def until(self, condition):
        while not condition():
            try:
                self.take(self.client.notification())
            except TimeoutError as error:
                raise AssertionError(f"still {self.rows}, {self.failures}") from error

    def becomes(self, *rows):
        self.until(lambda: self.rows == Counter(rows))

    def fails(self, *words):
        self.until(lambda: any(all(w in f["message"] for w in words) for f in self.failures))

    def recovers(self):
        self.until(lambda: not self.failures)


class StandingTest(FederationTest, DurableTest):
    def data(self, turtle, name="data.ttl"):
        return self.write(name, PREFIXES + turtle)

    def remote(self, turtle="", *arguments, db=None):
        server = self.start("--data", self.data(turtle, "remote.ttl"), *arguments, db=db)
        server.endpoint = server.url + "/sparql"
        return server

    def local(self, *allowed, options=(), db=None):
        permissions = [word for each in allowed for word in ("--allow-remote", each)]
        return self.start(*permissions, "--remote-poll", "50ms", *options, db=db)

    def endpoint_metric(self, server, name, endpoint):
        return server.metric(f'remote_{name}{{endpoint="{endpoint}"}}')

    def run_standing(self, text, url, *arguments, stream=None, status=0):
        query = self.write("q.rq", PREFIXES + text.replace("<E>", f"<{url}>"))
        feed = [self.data(stream, "in.trig")] if stream else []
        done = weir("run", "--allow-remote", url, "--query", query, *feed, *arguments)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def reported(self, done, side="added"):
        return [
            tuple(term["value"].removeprefix(EX) for term in row.values())
            for line in done.stdout.splitlines()
            for row in json.loads(line)[side]
        ]
