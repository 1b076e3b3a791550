"""On random streams: the events in a row's lineage give the row again, and a join needs them all.

WEIR_SEEDS sets the number of streams for each statement.
"""

import os
import random

from tests.cli.support import event, reports
from tests.provenance.support import WEIR, ProvenanceTest, entities

SEEDS = int(os.environ.get("WEIR_SEEDS", "1"))
ROWS_REPLAYED = 2
READING = "?r :by ?s ; :v ?v"
SLIDING = ["[RANGE 5s]", "[EVENTS 4]", "[NOW]", "[ALL]", "[RANGE 6s STEP 3s]", "[TRIPLES 4]"]

JOINS = [
    *(f"SELECT ?r ?v {{ STREAM :in {w} {{ {READING} }} }}" for w in SLIDING),
    *(
        f"SELECT ?r ?m {{ STREAM :in {w} {{ {READING} }} STREAM :in [RANGE 9s] {{ ?s :mode ?m }} }}"
        for w in ["", *SLIDING]
    ),
    f"""SELECT ?r ?q {{ STREAM :in [RANGE 7s] {{ {READING} . ?q :by ?s ; :v ?w }}
        FILTER(?v < ?w) ?s :room ?room }}""",
    f"""SELECT ?r ?m {{ STREAM :in {{ {READING} }}
        STREAM :in [PARTITION BY ?s EVENTS 1] {{ ?s :mode ?m }} }}""",
    f"SELECT ?r ?m FROM STREAM :in [RANGE 8s] {{ {READING} . ?s :mode ?m ; :room ?room }}",
    """SELECT ?e ?t { STREAM ?any [RANGE 4s] { GRAPH ?e { ?s :mode ?m } }
       BIND(weir:time(?e) AS ?t) }""",
    f"SELECT ?r {{ STREAM :in [RANGE 6s] {{ {READING} FILTER EXISTS {{ ?s :mode 1 }} }} }}",
    f"""INSERT {{ STREAM :mid {{ ?r :seenBy ?s }} }} WHERE {{ STREAM :in {{ {READING} }} }} ;
        SELECT ?r ?m {{ STREAM :mid {{ ?r :seenBy ?s }}
          STREAM :in [RANGE 5s] {{ ?s :mode ?m }} }}""",
    f"""REGISTER VIEW :g AS CONSTRUCT {{ ?s :was ?m }}
          {{ STREAM :in [RANGE 5s] {{ ?s :mode ?m }} }} ;
        SELECT ?r ?m {{ STREAM :in {{ {READING} }} GRAPH :g {{ ?s :was ?m }} }}""",
]

OTHERS = [
    "SELECT ?r ?m { STREAM :in [RANGE 9s] { ?r :by/:next*/:mode ?m } }",
    *(
        f"""SELECT ?s (SUM(?v) AS ?sum) (COUNT(*) AS ?n) {{ STREAM :in {w} {{ {READING} }} }}
            GROUP BY ?s"""
        for w in SLIDING[:5]
    ),
    f"SELECT (AVG(?v) AS ?a) {{ STREAM :in [RANGE 7s] {{ {READING} }} }} GROUP BY ?s",
    f"""SELECT ?room (MAX(?v) AS ?top) {{ STREAM :in [RANGE 4s TUMBLING] {{ {READING} }}
        ?s :room ?room }} GROUP BY ?room HAVING(COUNT(*) > 1)""",
    f"SELECT DISTINCT ?s {{ STREAM :in [RANGE 3s] {{ {{ {READING} }} UNION {{ ?s :mode 0 }} }} }}",
    f"SELECT ?r ?m {{ STREAM :in [RANGE 6s] {{ {READING} OPTIONAL {{ ?s :mode ?m }} }} }}",
    f"""SELECT ?r ?best {{ STREAM :in {{ {READING} }} {{ SELECT ?best {{
        STREAM :in [RANGE 5s] {{ ?best :v ?w }} }} ORDER BY DESC(?w) LIMIT 1 }} }}""",
    f"""INSERT DATA {{ :s0 :total 0 . :s1 :total 0 . :s2 :total 0 }} ;
        DELETE {{ ?s :total ?t }} INSERT {{ ?s :total ?u }} CONSTRUCT {{ ?s :reached ?u }}
        WHERE {{ STREAM :in {{ {READING} }} ?s :total ?t BIND(?t + ?v AS ?u) }}""",
    f"""INSERT {{ STREAM :sums {{ [] :sum ?sum }} }} WHERE {{ {{ SELECT (SUM(?v) AS ?sum) {{
          STREAM :in [RANGE 2s TUMBLING] {{ {READING} }} }} GROUP BY ?s }} }} ;
        SELECT (SUM(?sum) AS ?all) {{ STREAM :sums [RANGE 6s TUMBLING] {{ ?x :sum ?sum }} }}
        HAVING(COUNT(*) > 0)""",
]


def random_events(chance):
    """Whole readings, readings split over two events, and triples that come again and again."""
    events, owed = {}, []
    for second in sorted(chance.sample(range(40), 26)):
        sensor, value = f":s{chance.randrange(3)}", chance.randrange(1, 6)
        kind = chance.choice(["whole", "whole", "whole", "half", "mode", "mode", "next"])
        triples = {
            "whole": f":r{second} :by {sensor} ; :v {value} .",
            "half": f":r{second} :by {sensor} .",
            "mode": f"{sensor} :mode {value % 2} .",
            "next": f"{sensor} :next :s{value % 3} .",
        }[kind]
        events[f"e{second}"] = event(second, triples + (owed.pop() if owed else ""))
        if kind == "half":
            owed.append(f" :r{second} :v {value} .")
    return events


class Replay(ProvenanceTest):
    def rows(self, statements, events):
        output = self.query(statements, "".join(events), "--data", "rooms.ttl").stdout
        return [
            {name: term["value"] for name, term in row.items()}
            for report in reports(output)
            for row in report["added"]
        ]

    def check(self, statements, seed, is_join):
        chance = random.Random(f"{seed} {statements}")
        events = random_events(chance)
        output, graph = self.traced(statements, "".join(events.values()), "--data", "rooms.ttl")
        traced = entities(output)
        self.assertEqual([row for row, _ in traced], self.rows(statements, events.values()))
        self.assertEqual(graph.having(WEIR + "isApproximate", "true"), set())
        for row, entity in chance.sample(traced, min(len(traced), ROWS_REPLAYED)):
            lineage = [name for name in events if name in graph.inputs(entity)]
            self.assertIn(row, self.rows(statements, [events[n] for n in lineage]), lineage)
            for left_out in lineage if is_join else []:
                rest = [events[name] for name in lineage if name != left_out]
                self.assertNotIn(row, self.rows(statements, rest), (lineage, left_out))
        return len(traced)

    def check_all(self, every, is_join):
        self.file("rooms.ttl", ":s0 :room :a . :s1 :room :a . :s2 :room :b .")
        for statements in every:
            with self.subTest(statements):
                rows = sum(self.check(statements, seed, is_join) for seed in range(SEEDS))
                # A short stream may give no row by chance, and then shows nothing.
                further = (self.check(statements, SEEDS + n, is_join) for n in range(5))
                self.assertTrue(rows or any(further))

    def test_joins(self):
        self.check_all(JOINS, is_join=True)

    def test_aggregates_unions_and_state(self):
        self.check_all(OTHERS, is_join=False)
