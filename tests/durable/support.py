"""Servers on a database that a test may kill, and a load whose reports show any slip."""

import json
import os
import random
import select
from contextlib import suppress
from unittest import mock

from tests.cli.support import EX, PREFIXES, stamp
from tests.server.support import IN, ServerTest
from tests.server.websocket import ClosedError
from tests.support import WEIR, weir

# The fixture of test_format.py holds these statements and messages: do not change them.
RULES = """
# @name sums
SELECT ?s (SUM(?v) AS ?sum) { STREAM :in [RANGE 20s STEP 5s] { GRAPH ?e { ?s :v ?v } } }
GROUP BY ?s ;
# @name latest
REGISTER CHANGES latest AS SELECT ?s ?v (RAND() AS ?r) (NOW() AS ?t)
{ STREAM :in [PARTITION BY ?s EVENTS 2] { ?s :v ?v } } ;
# @name count
DELETE { ?s :n ?n } INSERT { ?s :n ?m }
WHERE { STREAM :in { ?s :v ?v } OPTIONAL { ?s :n ?n } BIND(COALESCE(?n, 0) + 1 AS ?m) } ;
# @name counts
SELECT * { ?s :n ?n } ;
# @name alarm
CONSTRUCT { [] :about ?s ; :id ?id }
WHERE { ?s :n ?n FILTER(?n / 5 = FLOOR(?n / 5)) BIND(UUID() AS ?id) } ;
# @name raise
INSERT { STREAM :high { [] :of ?s } } WHERE { STREAM :in { ?s :v ?v FILTER(?v > 70) } } ;
# @name highs
SELECT ?x ?s { STREAM :high [EVENTS 3 STEP 2] { ?x :of ?s } }
"""
STATEMENTS = ["sums", "latest", "counts", "alarm", "highs"]
IN_FLIGHT = 8
CUT_OFF = (OSError, ClosedError, json.JSONDecodeError)


def message(seed, number):
    """With an id, and a few events that are a little out of order."""
    chance = random.Random(f"{seed} {number}")
    text = f"# @id m{number}\n{PREFIXES}"
    for part in range(chance.randint(1, 3)):
        name = f":e{number}-{part}"
        time = stamp(2 * number + chance.randint(0, 5))
        text += f'{name} prov:generatedAtTime "{time}"^^xsd:dateTime .\n'
        text += f"{name} {{ :s{chance.randrange(6)} :v {chance.randrange(100)} }}\n"
    return text


class Follower:
    """Subscribes to the statements of RULES, and resumes them on each new server."""

    def __init__(self):
        self.notes = {name: [] for name in STATEMENTS}
        self.spuids = {}
        self.client = None

    def attach(self, server):
        self.client = server.connect()
        for name in STATEMENTS:
            wish = {"query": "load", "statement": name, "alias": name}
            if name in self.spuids:
                wish |= {"spuid": self.spuids[name], "sequence": len(self.notes[name])}
                self.client.send({"subscribe": wish})
            else:
                self.spuids[name] = self.client.subscribe(**wish)["spuid"]

    def take(self):
        """The next message, which must follow on without a gap or a repeat."""
        received = self.client.receive()
        if "notification" in received:
            note = received["notification"]
            notes = self.notes[note["query"]]
            assert note.pop("spuid") == self.spuids[note["query"]], note
            assert note["sequence"] == len(notes) + 1, (note, len(notes))
            notes.append(note)
        return received

    def catch_up(self, server):
        for statement in server.get("/queries").json["queries"][0]["statements"]:
            while statement["name"] in self.notes and (
                len(self.notes[statement["name"]]) < statement["reports"]
            ):
                self.take()


class Load:
    """Messages and their reports. What was acknowledged is never sent again, so a loss shows."""

    def __init__(self, seed):
        self.seed = seed
        self.follower = Follower()
        self.acknowledged = self.sent = 0

    def publish_until_cut_off(self, server, on_connected=lambda: None):
        """Returns the refusal that ended it, if one did."""
        self.follower.attach(server)
        publisher = server.publisher(IN)
        on_connected()
        number = self.acknowledged
        with suppress(*CUT_OFF):
            while True:
                with suppress(OSError):
                    while number < self.acknowledged + IN_FLIGHT:
                        self.sent = max(self.sent, number + 1)
                        publisher.send(message(self.seed, number))
                        number += 1
                answer = publisher.receive()
                if "ack" not in answer:
                    return answer
                assert answer["ack"]["id"] == f"m{self.acknowledged}", answer
                self.acknowledged += 1
                with suppress(*CUT_OFF):
                    while select.select([self.follower.client.connection], [], [], 0)[0]:
                        self.follower.take()
        return None


class DurableTest(ServerTest):
    def start(self, *arguments, db="db", fault=None):
        program = WEIR.with_name("weir-faulty") if fault else WEIR
        with (
            mock.patch("tests.server.support.WEIR", program),
            mock.patch.dict(os.environ, WEIR_FAULT=fault or ""),
        ):
            return self.serve(*(["--db", db] if db else []), *arguments)

    def command(self, *arguments, status=0, **options):
        done = weir(*arguments, cwd=self.folder, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def ask(self, text, db="db"):
        output = self.command("query", "--db", db, "-f", "csv", "-e", PREFIXES + text).stdout
        return [line.replace(EX, "") for line in output.splitlines()[1:]]

    def load_options(self, seed=1):
        rules = self.write("load.rq", PREFIXES + RULES)
        return ["--rules", rules, "--seed", seed, "--lateness", "3s"]

    def unbroken_notes(self, seed, count):
        """What a server with no database reports for so many messages."""
        server = self.start(*self.load_options(seed), db=None)
        follower = Follower()
        follower.attach(server)
        publisher = server.publisher(IN)
        for number in range(count):
            self.assertIn("ack", publisher.ask(message(seed, number)))
        follower.catch_up(server)
        server.stop()
        return follower.notes

    def finish(self, load, server):
        """Sends the rest and a little more, and compares all that was reported."""
        load.follower.attach(server)
        publisher = server.publisher(IN)
        load.sent += 10
        for number in range(load.acknowledged, load.sent):
            self.assertIn("ack", publisher.ask(message(load.seed, number)))
        load.follower.catch_up(server)
        server.stop()
        found, expected = load.follower.notes, self.unbroken_notes(load.seed, load.sent)
        for name in STATEMENTS:
            for own, other in zip(found[name], expected[name], strict=False):
                self.assertEqual(own, other)
            self.assertEqual(len(found[name]), len(expected[name]), name)
