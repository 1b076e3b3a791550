"""A standing pattern with SERVICE comes to the rows of the same pattern on local graphs.

WEIR_SERVICE_ROUNDS sets how many sets of patterns are tried."""

import os
import random
from collections import Counter

from tests.cli.support import PREFIXES
from tests.federation.standing import StandingTest
from tests.federation.test_joins import SHAPES, random_pattern
from tests.server.support import rows, wait_for

ROUNDS = int(os.environ.get("WEIR_SERVICE_ROUNDS", "1"))
NESTED = """{ ?a :p ?b } UNION { ?a :r ?d }
    MINUS { ?d :q ?a FILTER NOT EXISTS { @{ ?b :p ?d } } }"""


def triples(rng, count):
    return "".join(
        f":n{rng.randrange(5)} :{rng.choice('pqr')} :n{rng.randrange(5)} ." for _ in range(count)
    )


class RandomPatterns(StandingTest):
    def register(self, server, name, pattern, endpoint):
        """With a lookup wherever one can stand. Returns whether one did."""
        first, *blocks = f"SELECT ?a ?b ?c ?d {{ {pattern} }}".split("@")
        manners = ["[LOOKUP 200ms]"] * len(blocks)
        while True:
            calls = zip(manners, blocks, strict=True)
            text = first + "".join(f"\nSERVICE <{endpoint}> {how} {block}" for how, block in calls)
            answer = server.request("PUT", f"/queries/{name}", PREFIXES + text)
            if answer.status == 201:
                return any(manners)
            self.refused(answer, 400, "needs a variable")
            manners[answer.json["line"] - PREFIXES.count("\n") - 2] = ""

    def try_round(self, rng, patterns):
        remote = self.remote()
        local = self.local(remote.url)
        names = [f"q{number}" for number in range(len(patterns))]
        lookups = [
            self.register(local, name, pattern, remote.endpoint)
            for name, pattern in zip(names, patterns, strict=True)
        ]
        self.assertGreater(sum(lookups), 2)
        for _ in range(3):
            for server, graphs in ((local, ["%s"]), (remote, ["%s", "GRAPH :far { %s }"])):
                change = "DELETE DATA { @ } ; INSERT DATA { # }"
                gone, come = triples(rng, 20), triples(rng, 9)
                for target, graph in zip((server, local), graphs, strict=False):
                    target.update(change.replace("@", graph % gone).replace("#", graph % come))
            for name, pattern in zip(names, patterns, strict=True):
                with self.subTest(pattern):
                    self.comes_right(local, name, pattern)
        local.stop()
        remote.stop()

    def comes_right(self, server, name, pattern):
        text = f"SELECT ?a ?b ?c ?d {{ {pattern} }}".replace("@", "GRAPH :far ")
        expected = Counter(server.select(text))

        def is_settled():
            if Counter(rows(server.get(f"/queries/{name}/results").json)) == expected:
                return True
            return any(
                "unbound" in line and name + ":" in line for line in server.log().split("\n")
            )

        wait_for(is_settled)

    def test_they_follow_changes_on_both_sides(self):
        for seed in range(ROUNDS):
            rng = random.Random(seed)
            fixed = [] if seed else [*SHAPES, NESTED]
            self.try_round(rng, [*fixed, *(random_pattern(rng, 3) for _ in range(15))])
