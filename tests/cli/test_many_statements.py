"""Enough statements and rows that events are routed by index and fetched ahead."""

import math
import random
from collections import Counter

from tests.cli.support import EX, CliTest, event


def counts(output):
    return [int(line.split("\t")[1]) for line in output.splitlines()]


def literal(number):
    return f'"{number}"^^<http://www.w3.org/2001/XMLSchema#double>'.replace("inf", "INF")


class Many(CliTest):
    def test_each_range_gets_its_own_values(self):
        spreads = {
            "even": lambda draw: draw.randrange(100),
            "one point": lambda draw: 7,
            "skewed": lambda draw: draw.choice([-1, 1]) * 10.0 ** draw.randrange(-30, 30),
            "endless": lambda draw: draw.choice([-math.inf, -1e308, 0, 5e-324, 1e308, math.inf]),
        }
        for name, spread in spreads.items():
            with self.subTest(name):
                draw = random.Random(1)
                ranges = [sorted([spread(draw), spread(draw)]) for _ in range(300)]
                values = [spread(draw) + draw.choice([0, 0, 0.5, -1]) for _ in range(300)]
                queries = " ;\n".join(
                    f"SELECT ?v {{ STREAM :in {{ ?s :v ?v }} "
                    f"FILTER(?v >= {literal(low)} && ?v <= {literal(high)}) }}"
                    for low, high in ranges
                )
                events = "".join(event(n, f":a :v {literal(v)}") for n, v in enumerate(values))
                self.assertEqual(
                    counts(self.query(queries, events, "--format", "count").stdout),
                    [sum(low <= v <= high for v in values) for low, high in ranges],
                )

    def test_several_queries_about_each_sensor(self):
        draw = random.Random(2)
        wanted = [draw.randrange(150) for _ in range(400)]
        sensors = [draw.randrange(200) for _ in range(1000)]
        patterns = ["?r :by :s{} ; :v ?v", ":s{} :reads ?v"]
        queries = " ;\n".join(
            f"SELECT ?v {{ STREAM :in {{ {patterns[n % 2].format(sensor)} }} }}"
            for n, sensor in enumerate(wanted)
        )
        events = "".join(
            event(n, f":r{n} :by :s{sensor} ; :v {n} . :s{sensor} :reads {n}")
            for n, sensor in enumerate(sensors)
        )
        seen = Counter(sensors)
        self.assertEqual(
            counts(self.query(queries, events, "--format", "count").stdout),
            [seen[sensor] for sensor in wanted],
        )

    def test_a_join_of_long_windows(self):
        size, total = 10_000, 25_000
        events = "".join(
            event(n, f":a{n} :left {n} . :b{n} :right {n - 9000}") for n in range(total)
        )
        query = f"""SELECT * {{ STREAM :in [RANGE {size}s] {{ ?a :left ?key }}
                                STREAM :in [RANGE {size}s] {{ ?b :right ?key }} }}"""
        self.assertEqual(
            counts(self.query(query, events, "--format", "count").stdout), [total - 9000]
        )


class Routing(CliTest):
    """Each way of picking a sensor, beside a spelling of it that no index understands."""

    MOVES = """
      DELETE { ?s :in ?old } INSERT { ?s :in ?new }
      WHERE { STREAM :in { ?s :movesTo ?new } OPTIONAL { ?s :in ?old } } ;
      INSERT { ?s :in :r2 } WHERE { ?s :in :r1 ; :in :r0 } ;
      INSERT { ?s :in :r0 } WHERE { STREAM :in { ?s :alsoIn :r0 } } ;
      REGISTER VIEW DEFAULT AS
      CONSTRUCT { ?s :in :r3 } WHERE { STREAM :in [RANGE 3s] { ?s :visits :r3 } } ;
    """

    def picks(self, n):
        a, b, room = f":s{n % 6}", f":s{(n + 1) % 6}", f"r{n % 4}"
        one = f"FILTER(STR(?s) = STR({a}))"
        either = f"FILTER(STR(?s) IN (STR({a}), STR({b})))"
        return [
            (f"?s :in :{room}", f'?s :in ?room FILTER(STR(?room) = "{EX}{room}")'),
            (f"FILTER(?s IN ({a}, {b}, {a}))", either),
            (f"FILTER(?s = {a} || (?s = {b} && BOUND(?v)))", either),
            (f"VALUES ?s {{ {a} {b} }}", either),
            (f"{{ BIND({a} AS ?s) }}", one),
            (f"VALUES ?s {{ {a} UNDEF }}", f"{{ }} UNION {{ BIND(IRI(STR({a})) AS ?s) }}"),
            (f"FILTER(?v IN ({n}, 2.0) || ?v > 90)", f"FILTER(?v + 0 IN ({n}, 2) || ?v + 0 > 90)"),
        ]

    def events(self, draw):
        for second in range(300):
            sensor = f":s{draw.randrange(6)}"
            change = draw.choice(
                [
                    f":movesTo :r{draw.randrange(3)}",
                    ":alsoIn :r0",
                    ":visits :r3",
                    *[":is :idle"] * 5,
                ]
            )
            yield event(second, f"[] :by {sensor} ; :v {draw.randrange(100)} . {sensor} {change}")

    def test_indexed_statements_report_what_plain_ones_do(self):
        events = "".join(self.events(random.Random(3)))
        for form in (
            "SELECT ?s ?v {{ STREAM :in {{ ?r :by ?s ; :v ?v }} {} }}",
            "CONSTRUCT {{ ?s :read ?v }} {{ STREAM :in {{ ?r :by ?s ; :v ?v }} {} }}",
            "SELECT (SUM(?v) AS ?n) {{ STREAM :in [RANGE 9s] {{ ?r :by ?s ; :v ?v }} {} }}",
        ):
            with self.subTest(form):
                indexed, plain = (
                    self.query(
                        self.MOVES
                        + " ;\n".join(
                            form.format(p[side]) for n in range(8) for p in self.picks(n)
                        ),
                        events,
                    ).stdout
                    for side in (0, 1)
                )
                self.assertGreater(indexed.count("\n"), 3000)
                self.assertTrue(indexed == plain, "the reports differ")

    def test_a_stored_pattern_that_comes_to_give_many_sensors(self):
        statements = """INSERT { ?s :in :hall } WHERE { STREAM :in { ?s :joins :hall } } ;
            DELETE { ?s :in :hall } WHERE { STREAM :in { ?s :leaves :hall } } ;
            SELECT ?s { STREAM :in { ?r :by ?s } ?s :in :hall }"""
        steps = [f":s{n} :joins :hall . [] :by :s{n}, :s{n + 1}" for n in range(400)]
        steps += [f":s{n} :leaves :hall . [] :by :s{n}, :s{n + 1}" for n in range(400)]
        events = "".join(event(n, step) for n, step in enumerate(steps))
        self.assertEqual(counts(self.query(statements, events, "--format", "count").stdout), [799])
