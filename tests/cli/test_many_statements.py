"""Enough statements and rows that events are routed by index and fetched ahead."""

import math
import random
from collections import Counter

from tests.cli.support import CliTest, event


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
