"""Arithmetic, doubles, times and case mappings against Python's, on seeded random values."""

import json
import math
import random
import statistics
import struct
import tempfile
import unittest
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

from tests.support import weir


def select(projection, rows, tail="ORDER BY ?i"):
    """The lexical forms of ?r, over rows of ?a and ?b that are numbered ?i."""
    values = "\n".join(f"({i} {a} {b})" for i, (a, b) in enumerate(rows))
    with tempfile.TemporaryDirectory() as folder:
        query = Path(folder, "query.rq")
        query.write_text(
            "PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>\n"
            f"SELECT ({projection} AS ?r) {{ VALUES (?i ?a ?b) {{ {values} }} }} {tail}",
            encoding="utf-8",
        )
        done = weir("query", "--format", "json", query)
    assert done.returncode == 0, done.stderr
    return [row.get("r", {}).get("value") for row in json.loads(done.stdout)["results"]["bindings"]]


def random_decimal(rng):
    digits = "".join(rng.choices("0123456789999000", k=rng.choice([2, 9, 17, 19, 30, 38])))
    point = rng.randrange(len(digits))
    return f"{rng.choice('+-')}{digits[:point]}.{digits[point:]}"


def cut(value, places):
    """To at most `places` places and 38 digits; None if the whole part is longer."""
    for scale in range(places, -1, -1):
        digits = math.trunc(value * 10**scale)
        if abs(digits) < 10**38:
            return Fraction(digits, 10**scale)
    return None


def quotient(a, b):
    places = next(scale for scale in range(18, 39) if (a * 10**scale).denominator == 1)
    return cut(a / b, places) if b else None


class Values(unittest.TestCase):
    def check(self, expression, rows, expected, read=str):
        for row, actual, wanted in zip(rows, select(expression, rows), expected, strict=True):
            self.assertEqual(actual and read(actual), wanted, f"{expression} of {row}")

    def test_decimals_are_exact(self):
        rng = random.Random(1)
        rows = [(random_decimal(rng), random_decimal(rng)) for _ in range(2000)]
        for expression, calculate in {
            "?a + ?b": lambda a, b: cut(a + b, 38),
            "?a - ?b": lambda a, b: cut(a - b, 38),
            "?a * ?b": lambda a, b: cut(a * b, 38),
            "?a / ?b": quotient,
            "ROUND(?a)": lambda a, _: math.floor(a + Fraction(1, 2)),
            "IF(?a < ?b, 1, 0)": lambda a, b: a < b,
        }.items():
            expected = [calculate(Fraction(a), Fraction(b)) for a, b in rows]
            self.check(expression, rows, expected, Fraction)
        self.check("xsd:double(?a)", rows, [float(a) for a, _ in rows], float)

    def test_a_double_has_the_fewest_digits(self):
        rng = random.Random(2)
        values = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(1000)]
        values += [rng.random() * 10 ** rng.randrange(-9, 19) for _ in range(3000)]
        values = [value for value in values if math.isfinite(value)]
        rows = [(f"{value:.20e}", 0) for value in values]
        self.check("?a + 0", rows, [Decimal(repr(value)) for value in values], Decimal)

    def test_sums_and_variances_are_rounded_once(self):
        rng = random.Random(3)
        groups = [
            [rng.gauss(mean, 1) * 10 ** rng.randrange(spread) for _ in range(9)]
            for mean in (0, 1e-9, 1e9)
            for spread in (1, 5, 40, 140)
            for _ in range(10)
        ]
        rows = [(f"{value:.20e}", key) for key, group in enumerate(groups) for value in group]
        for name, calculate in {"SUM": math.fsum, "weir:variance": statistics.variance}.items():
            actual = select(f"{name}(?a)", rows, "GROUP BY ?b ORDER BY ?b")
            self.assertEqual(list(map(float, actual)), list(map(calculate, groups)))

    def test_time_arithmetic(self):
        rng = random.Random(4)

        def moment():
            zone = timezone(timedelta(minutes=rng.randrange(-840, 841, rng.choice([1, 60]))))
            since = timedelta(rng.randrange(3_000_000), rng.randrange(86400), rng.choice([0, 7]))
            return datetime(2, 1, 1, tzinfo=zone) + since

        pairs = [(moment(), moment()) for _ in range(1000)]
        rows = [tuple(f'"{t.isoformat()}"^^xsd:dateTime' for t in pair) for pair in pairs]
        micros = [(a - b) // timedelta(microseconds=1) for a, b in pairs]
        self.check("weir:seconds(?a - ?b) * 1000000", rows, micros, Fraction)
        later = [a.astimezone(b.tzinfo).isoformat().replace("+00:00", "Z") for a, b in pairs]
        self.check("?b + xsd:duration(STR(?a - ?b))", rows, later)

    def test_case_mappings(self):
        letters = [c for c in map(chr, range(0x20000)) if c.upper() != c or c.lower() != c]
        rows = [(f'"{letter}"', 0) for letter in letters]
        self.check("UCASE(?a)", rows, [letter.upper() for letter in letters])
        self.check("LCASE(?a)", rows, [letter.lower() for letter in letters])
