"""`weir query` against SPARQL's definitions, on random patterns. WEIR_SEEDS asks for more."""

import json
import os
import random
import unittest
from collections import Counter

from tests.plain_sparql import VARIABLES, Generator, Scope, spell
from tests.support import weir

QUERIES_A_SEED = 50


def insert_data(dataset):
    def block(graph, triples):
        text = " ".join(" ".join(map(spell, triple)) + " ." for triple in sorted(triples, key=str))
        return f"GRAPH {spell(graph)} {{ {text} }}" if graph else text

    return "INSERT DATA { " + " ".join(block(*item) for item in dataset.items()) + " }"


def documents(text):
    at = 0
    while at < len(text):
        document, at = json.JSONDecoder().raw_decode(text, at)
        at += 1
        yield document


def plain_row(bindings):
    return {
        f"?{name}": term["value"].removeprefix("urn:")
        if term["type"] == "uri"
        else int(term["value"])
        for name, term in bindings.items()
    }


def multiset(rows):
    return Counter(tuple(row.get(name) for name in VARIABLES) for row in rows)


class RandomQueries(unittest.TestCase):
    def test_the_optimiser_keeps_the_meaning(self):
        answered = 0
        for seed in range(int(os.environ.get("WEIR_SEEDS", "50"))):
            generator = Generator(random.Random(seed))
            dataset = generator.dataset()
            forms = [generator.group, generator.under_bindings]
            patterns = [forms[i % 2](1 + i % 3) for i in range(QUERIES_A_SEED)]
            script = [insert_data(dataset), *(f"SELECT * {text}" for text, _ in patterns)]
            result = weir("query", "-", stdin=" ;\n".join(script))
            self.assertEqual(result.returncode, 0, f"seed {seed}: {result.stderr}")
            for (text, meaning), answer in zip(patterns, documents(result.stdout), strict=True):
                found = multiset(map(plain_row, answer["results"]["bindings"]))
                answered += bool(found)
                with self.subTest(seed=seed):
                    expected = multiset(meaning(Scope(dataset, None, {})))
                    self.assertEqual(found, expected, f"\n{script[0]} ;\nSELECT * {text}")
        self.assertGreater(answered, 5 * QUERIES_A_SEED)
