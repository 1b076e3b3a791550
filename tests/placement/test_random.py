"""Seeded random queries on random networks of real servers give the rows of one engine.

PLACEMENT_SEEDS="FIRST COUNT" runs other seeds.
"""

import os
import random

from tests.placement.support import Event, PlacementTest

NODES = ["n1", "n2", "n3", "hub"]
WINDOWS = ["RANGE 3s", "RANGE 4s STEP 2s", "RANGE 3s STEP 2s", "RANGE 2s TUMBLING", "EVENTS 3"]
WINDOWS += ["EVENTS 4 STEP 2", "NOW", "PARTITION BY ?k EVENTS 2", "RANGE 2s STEP 1s DELAY 1s"]
AGGREGATES = ["SUM", "AVG", "MIN", "MAX", "COUNT", "weir:median"]


class Scenario:
    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.pick = chance.choice
        homes = chance.sample(NODES, chance.randint(1, 3))
        self.home = {"A": {key: self.pick(homes) for key in range(4)}}
        apart = {key: self.pick(NODES) for key in range(4)}
        self.home["B"] = self.pick([self.home["A"], apart, dict.fromkeys(range(4), "hub")])

    def catalogue(self):
        lines = [f"[] a place:Link ; place:between :{n} , :hub ." for n in ("n1", "n2")]
        lines.append(f"[] a place:Link ; place:between :n3 , :{self.pick(['n2', 'hub'])} .")
        if self.chance.random() < 0.3:
            lines.append(f":n1 place:operator place:{self.pick(['Filter', 'Map', 'None'])} .")
        for stream, homes in self.home.items():
            lines.append(f":{stream} place:regionKey :k ; place:attribute :k , :v , :w .")
            for node in sorted(set(homes.values())):
                keys = " , ".join(str(key) for key in homes if homes[key] == node)
                source = f"place:node :{node} ; place:rate {self.pick([5, 500])} ; place:region"
                lines.append(f":{stream} place:source [ {source} {keys} ] .")
        return "\n".join(lines)

    def events(self):
        """No two at one instant, nor a whole number of seconds apart, nor on a second."""
        events = []
        for number, fraction in enumerate(self.chance.sample(range(1, 1000), 60)):
            stream, key = self.pick("AAB"), self.chance.randrange(4)
            values = {"k": key, "v": self.chance.randrange(10), "w": self.pick(["1.5", "2", "-3"])}
            if self.chance.random() < 0.1:
                values["w"] = '"none"'
            second = number // 3 + 9 * (number > 40)
            events.append(Event(1000 * second + fraction, self.home[stream][key], stream, values))
        return events

    def test(self, v="?v", w="?w"):
        one = f"{v} {self.pick(['<', '>', '>=', '!='])} {self.chance.randint(2, 7)}"
        return self.pick([one, one, f"{one} && {w} > 0", f"{one} || {w} < 0"])

    def block(self, stream, window, v="?v", w="?w"):
        pattern = f"?t{v[1:]} :k ?k ; :v {v} ; :w {w}"
        pattern = f"GRAPH ?e{v[1:]} {{ {pattern} }}" if self.chance.random() < 0.7 else pattern
        inner = self.pick(["", f"FILTER({self.test(v, w)})"])
        outer = self.pick(["", "", f"FILTER({self.test(v, w)})"])
        return f"STREAM :{stream} {window and f'[{window}]'} {{ {pattern} {inner} }} {outer}"

    def select(self, stream):
        """A query whose columns are ?k, ?v and ?w, or some of them."""
        window, other = self.pick(WINDOWS), self.pick("AB")
        first, second = self.pick(AGGREGATES), self.pick(AGGREGATES)
        totals = f"({first}(?x) AS ?v) ({second}(?y) AS ?w)"
        summed, plain = self.block(stream, window, "?x", "?y"), self.block(stream, "")
        partner = self.block(other, self.pick(["RANGE 3s", WINDOWS[7]]), "?x", "?y")
        having = self.pick(["", "HAVING (COUNT(*) > 0)", "HAVING (MAX(?x) > 5)"])
        return self.pick(
            [
                f"SELECT ?k ?v ?w {{ {plain} }}",
                f"SELECT ?k (?x * 2 AS ?v) ?w {{ {self.block(stream, '', '?x')} }}",
                f"SELECT ?k {totals} {{ {summed} }} GROUP BY ?k {having}",
                f"SELECT ?k {totals} {{ {summed} }} GROUP BY ?k {having}",
                f"SELECT {totals} {{ {summed} }} {having}",
                f"SELECT ?k {totals} {{ {summed} }} GROUP BY ?k ORDER BY ?v LIMIT 2",
                f"SELECT ?k (SUM(?x) AS ?v) (?y AS ?w) {{ {summed} }} GROUP BY ?k ?y",
                f"SELECT (?x AS ?k) (COUNT(*) AS ?v) (MIN(?y) AS ?w) {{ {summed} }} GROUP BY ?x",
                f"SELECT ?k (?x AS ?v) ?w {{ {self.block(stream, '', '?u')} {partner} }}",
                f"SELECT ?k ?v ?w {{ {plain} FILTER NOT EXISTS {{ {partner} }} }}",
                f"SELECT ?k ?v ?w {{ {self.block(stream, window)} OPTIONAL {{ {partner} }} }}",
                f"SELECT ?k ?v ?w {{ {{ {plain} }} UNION {{ {self.block(other, '')} }} }}",
                f"SELECT DISTINCT ?k ?v {{ {self.block(stream, window)} }}",
                f"SELECT ?k ?v ?w {{ {self.block(stream, window)} ?r :of ?k ; :over ?n "
                "FILTER(?v > ?n) }",
            ]
        )

    def sparql(self):
        data = "INSERT DATA { :r :of 0 , 1 ; :over 3 . [] :of 2 ; :over 6 }"
        if self.chance.random() < 0.5:
            return f"{data} ;\n# @name q\n{self.select('A')}"
        rule = (
            f"INSERT {{ STREAM :C {{ [] :k ?k ; :v ?v ; :w ?w }} }} WHERE {{ {self.select('A')} }}"
        )
        return f"{data} ;\n{rule} ;\n# @name q\n{self.select('C')}"

    def aql_steps(self, at=""):
        limit, size = self.chance.randint(2, 7), self.pick(["'3s'", "'2'"])
        slide = self.pick(["", "", ", slide = '2s'"])
        steps = [f"Filter(v > {limit})", "Map(k, v = v * 2 - 1)", f"Filter(v < {limit} or k = 1)"]
        function = self.pick(["avg", "sum", "max", "count"])
        steps += [
            f"Aggregate(v = {function}(v), Window(size = {size}, partition = 'k'{slide}))"
        ] * 2
        return ", ".join(at + each for each in self.chance.sample(steps, self.chance.randint(1, 2)))

    def aql(self):
        join = "Join(Predicate = '$1.k = $2.k', Window1(size = '2s'), Window2(size = '2'))"
        both = f"{self.aql_steps('$1.')}, {self.aql_steps('$2.')}"
        split = "Split(expression.#1 = 'v > 4', expression.#2 = 'v < 7')"
        return self.pick(
            [
                f"A: {self.aql_steps()}, {self.aql_steps()} : OUT",
                f"A, B: {both}, {self.pick(['Union()', 'Merge()', join])} : OUT",
                f"A, B: Union(), {self.aql_steps()} : OUT",
                f"A: {self.aql_steps()}, {split}, {self.aql_steps('#2.')} : HIGH, LOW",
                f"(A: {split}, {self.aql_steps('#1.')} :) : Merge() : OUT",
            ]
        )

    def files(self):
        if self.chance.random() < 0.35:
            return "q.aql", self.aql()
        return "q.rq", self.sparql()


class RandomQueries(PlacementTest):
    def test_the_split_query_gives_the_rows_of_the_whole(self):
        first, count = map(int, os.environ.get("PLACEMENT_SEEDS", "0 25").split())
        self.start(*NODES)
        with_rows = split = 0
        for seed in range(first, first + count):
            scenario = Scenario(seed)
            self.catalogue(scenario.catalogue())
            with self.subTest(seed=seed):
                options = scenario.pick([["--to", "hub"], ["--to", "n2"], []])
                plan, rows = self.compare(
                    [self.query(*scenario.files())], scenario.events(), *options
                )
                with_rows += bool(rows)
                split += len({part["node"] for part in plan["parts"]}) > 1
        self.assertGreater(min(with_rows, split), count // 2)
        self.assert_nothing_deployed()
