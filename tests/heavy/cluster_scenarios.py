"""Seeded statements that a cluster may divide, and events that make it hard.

Events have several subjects, a subject has its triples spread over events, names recur, and times
repeat, go back and are missing.
"""

import random
import re

from tests.cli.support import stamp

GRAMMAR = {
    "stream": [":a", ":a", ":a", ":b"],
    "n": ["1", "2", "3", "5"],
    "sliding": ["[RANGE <n>s]", "[RANGE <n>s]", "[RANGE 8s]", "[ALL]"],
    "stepped": ["[RANGE <n>s TUMBLING]", "[RANGE 6s STEP <n>s]", "[RANGE 4s STEP 2s DELAY <n>s]"],
    "window": ["<sliding>", "<sliding>", "<stepped>", "<stepped>", ""],
    "star": [
        "?s :v ?v .",
        "?s :v ?v ; :p ?o .",
        "?s :v ?v ; :p ?o .",
        "?s :v ?v OPTIONAL { ?s :p ?o }",
        "?s :p ?o OPTIONAL { ?s :v ?v }",
        "?s :v ?v FILTER NOT EXISTS { ?s :p ?o }",
        "?s :v ?v MINUS { ?s :w 1 }",
        "{ ?s :v ?v } UNION { ?s :w ?v }",
        "?s :p ?o . ?o :v ?v .",
        "?s :v ?v . ?t :w ?v .",
        "?s ?r ?v .",
        "?s :p+ ?o . ?s :v ?v .",
    ],
    "inner": ["<star>", "<star>", "GRAPH ?e { <star> }"],
    "block": [
        *["STREAM <stream> <window> { <inner> }"] * 5,
        "STREAM <stream> [PARTITION BY ?s EVENTS <n>] { ?s :v ?v ; :p ?o }",
    ],
    "other": [
        "STREAM <stream> <window> { ?s :w ?w }",
        "STREAM <stream> <sliding> { GRAPH ?f { ?t :p ?o ; :w ?w } }",
        "STREAM <stream> <sliding> { ?t :w ?w } ?t :room ?room .",
        "?s :room ?room .",
        "?s :room ?room . ?room :floor ?floor .",
        "?room :holds ?s .",
        "GRAPH :state { ?s :last ?w }",
        "{ SELECT ?s (<aggregate> AS ?w) { STREAM <stream> <window> { ?s :v ?v } } GROUP BY ?s }",
        "{ SELECT (<aggregate> AS ?w) { STREAM <stream> <window> { ?t :v ?v } } }",
    ],
    "where": [
        *["<block>"] * 4,
        "<block> FILTER(?v > 1)",
        "<block> <other>",
        "<block> <other>",
        "<block> <other> <other>",
        "<block> OPTIONAL { <other> }",
        "<block> FILTER NOT EXISTS { <other> }",
        "<block> MINUS { <other> }",
        "{ <block> } UNION { <other> }",
        "?s :room ?room OPTIONAL { <block> }",
        "?s :room ?room FILTER NOT EXISTS { <block> }",
        "OPTIONAL { <other> } <block>",
    ],
    "aggregate": [
        "COUNT(*)",
        "COUNT(?v)",
        "SUM(?v)",
        "SUM(?v * 1.5)",
        "AVG(?v)",
        "MIN(?v)",
        "MAX(?v)",
        "SAMPLE(?v)",
        "COUNT(DISTINCT ?v)",
        "SUM(DISTINCT ?v)",
        "GROUP_CONCAT(?v)",
        "weir:median(?v)",
        "weir:stddev(?v)",
    ],
    "key": ["?s", "?o", "?room", "?floor", "?v", "?s ?o"],
    "mode": [*[""] * 6, *(f"REGISTER {m} q# AS" for m in ["ISTREAM", "DSTREAM", "CHANGES"])],
    "slice": ["", "", "", "LIMIT <n>", "LIMIT 2 OFFSET 1"],
    "query": [
        "<mode> SELECT * { <where> }",
        "<mode> SELECT * { <where> }",
        "<mode> SELECT ?v { <where> } ORDER BY DESC(?o) <slice>",
        "<mode> SELECT DISTINCT <key> { <where> } <slice>",
        "<mode> SELECT DISTINCT ?o { <where> } ORDER BY ?v <slice>",
        "<mode> SELECT (<aggregate> AS ?x) (<aggregate> AS ?y) { <where> }",
        "<mode> SELECT (<aggregate> AS ?x) { <where> } GROUP BY <key> HAVING(COUNT(*) > 1)",
        "<mode> SELECT ?s (<aggregate> AS ?x) { <where> } GROUP BY ?s",
        "<mode> SELECT ?o (<aggregate> AS ?x) { <where> } GROUP BY ?o ORDER BY DESC(?x) <slice>",
        "<mode> SELECT ?room (<aggregate> AS ?x) { <block> ?s :room ?room } GROUP BY ?room",
        "SELECT ?s (RAND() AS ?x) (NOW() AS ?y) { STREAM <stream> { ?s :v ?v } }",
        "CONSTRUCT { ?o :saw ?v } WHERE { <where> }",
    ],
    "state": ["GRAPH :state { ?s :last ?w }", "GRAPH :state { ?s :seen ?v }"],
    "rule": [
        "DELETE { GRAPH :state { ?s :last ?w } } INSERT { GRAPH :state { ?s :last ?v } } WHERE {"
        " STREAM <stream> { ?s :v ?v } OPTIONAL { GRAPH :state { ?s :last ?w } } }",
        "INSERT { GRAPH :state { ?s :last ?v } } CONSTRUCT { ?s :set ?v } WHERE { <where> }",
        "INSERT { GRAPH :state { ?o :last ?v } } WHERE { <block> }",
        "INSERT { GRAPH :state { ?s :seen ?w } } WHERE { GRAPH :state { ?s :last ?w } }",
        "DELETE { <state> } WHERE { STREAM <stream> <window> { ?s :w 1 } <state> }",
        "SELECT * { <state> }",
        "SELECT (COUNT(*) AS ?n) { <state> }",
        "INSERT { STREAM :x { ?s :v ?v } } WHERE { <block> } ; SELECT * { STREAM :x { ?s :v ?v } }",
    ],
}

VALUES = ["0", "1", "1", "2", "3", "4", "1.50", "0.1e0", "1e20", "-1e20", '"text"']
NODES = [f":n{n}" for n in range(7)]


class Scenario:
    def __init__(self, seed):
        self.random = random.Random(seed)
        kinds = ["query"] * 6 + ["rule"] * self.random.choice([0, 0, 2, 4])
        self.statements = [
            self.expand(f"<{kind}>").replace("q#", f"q{n}") for n, kind in enumerate(kinds)
        ]
        self.data = self.static_data()
        self.events = list(self.make_events())

    def expand(self, text):
        return re.sub(r"<(\w+)>", lambda name: self.expand(self.pick(GRAMMAR[name[1]])), text)

    def pick(self, options):
        return self.random.choice(options)

    def static_data(self):
        return "".join(
            f"{self.pick(NODES)} :room :r{n % 4} . :r{n % 4} :floor {n % 3} ;"
            f" :holds {self.pick(NODES)} .\n"
            for n in range(8)
        )

    def triples(self):
        node = self.pick(NODES)
        parts = [f":v {self.pick(VALUES)}", f":p {self.pick(NODES)}", f":w {self.pick('123')}"]
        return f"{node} {' ; '.join(self.random.sample(parts, self.pick([1, 2, 3, 3])))} ."

    def make_events(self):
        """(stream, TriG) in the order in which they come."""
        now = 100
        for n in range(60):
            now += self.pick([0, 0, 0.5, 1, 1, 1, 2, 3, 20])
            time = now - self.pick([0] * 8 + [1, 4])
            name = f":e{self.pick([n, n, 0, 1])}"
            timed = f'{name} prov:generatedAtTime "{stamp(time)}"^^xsd:dateTime .'
            body = " ".join(self.triples() for _ in range(self.pick([1, 1, 1, 2, 4])))
            is_timeless = self.random.random() < (0.3 if n < 2 else 0.02)
            yield (
                self.pick("aab"),
                f":u{n} {{ {body} }}\n" if is_timeless else f"{timed} {name} {{ {body} }}\n",
            )
