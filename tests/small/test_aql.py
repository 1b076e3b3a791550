"""AQL gives the rows of a plain calculation."""

import random
from statistics import mean

from tests.small.tuples import LanguageCase, rows_of

CHANCE = random.Random(3)


def readings(offset, **ranges):
    return [
        {"timed": t + offset} | {name: CHANCE.randint(*span) for name, span in ranges.items()}
        for t in range(0, 200, 4)
    ]


class AqlTest(LanguageCase):
    extension = ".aql"

    def test_hospital(self):
        text = """PAT_SENSOR_1, POSITION:
          $1.Filter(Heartbeat <= 60 or Heartbeat => 160),
          Join(Predicate = '$1.Pat_ID = $2.Pat_ID',
               Window1(size = '1s', partition = 'Pat_ID'),
               Window2(size = '1', partition = 'Pat_ID')
          )
        : PAT_STAT"""
        beats = readings(2, Pat_ID=(1, 3), Heartbeat=(30, 190))
        places = readings(0, Pat_ID=(1, 3))
        expected = []
        for beat in beats:
            seen = [
                p["timed"]
                for p in places
                if p["Pat_ID"] == beat["Pat_ID"] and p["timed"] < beat["timed"]
            ]
            if seen and not 60 < beat["Heartbeat"] < 160:
                expected.append(beat | {"POSITION_timed": seen[-1]})
        found = self.run_text(text, PAT_SENSOR_1=beats, POSITION=places)
        self.assert_rows(rows_of(found["PAT_STAT"]), expected)
        as_printed = text.replace(" or ", " and ")
        self.assertEqual(self.run_text(as_printed, PAT_SENSOR_1=beats, POSITION=places), {})

    def test_subquery_union_and_split(self):
        text = """S1, (S2, TIME:MERGE():)$2.Filter(expression="S2.a<3"),
                  $2.Map(timed, g = a * 3), Union(), Filter(g != 7),
                  Split(expression.#1="g>5", expression.#2="g<=5"), #2.Map(h = g + 1):S3 ,S4"""
        first, second = readings(1, g=(0, 9)), readings(2, a=(0, 5))
        found = self.run_text(text, S1=first, S2=second, TIME=[{"timed": 0, "tick": 1}])
        rows = first + [{"timed": r["timed"], "g": r["a"] * 3} for r in second if r["a"] < 3]
        self.assert_rows(rows_of(found["S3"]), [r for r in rows if r["g"] > 5 and r["g"] != 7])
        self.assert_rows(rows_of(found["S4"]), [{"h": r["g"] + 1} for r in rows if r["g"] <= 5])

    def test_a_plain_name_after_a_merge_is_the_first_streams(self):
        text = "S, R: Merge(), Filter(g > 5), Map(g, h = R.g): T"
        first = [{"timed": 1, "g": 6}, {"timed": 3, "g": 2}]
        found = self.run_text(text, S=first, R=[{"timed": 0, "g": 1}, {"timed": 2, "g": 9}])
        self.assertEqual(rows_of(found["T"]), [{"g": 6, "h": 1}, {"g": 6, "h": 9}])

    def test_aggregate_feeds_another_query(self):
        text = """S: Aggregate(m = avg(v), Window(size = '40s', slide = '40s', partition = 'k')): M
                  M: Filter(m > 4 and k > 0), Map(k, m): High"""
        rows = readings(0, k=(1, 2), v=(0, 9))
        groups = {}
        for row in rows:
            groups.setdefault((row["timed"] // 40, row["k"]), []).append(row["v"])
        means = [{"k": key[1], "m": mean(values)} for key, values in groups.items()]
        found = self.run_text(text, S=rows)
        self.assert_rows(rows_of(found["M"]), means)
        self.assert_rows(rows_of(found["High"]), [row for row in means if row["m"] > 4])

    def test_a_text_in_a_formula(self):
        rows = [{"timed": 0, "crop": "rye"}, {"timed": 1, "crop": "oat"}]
        found = self.run_text("""S: Filter('rye' = crop), Map(crop, b = "'x'"): T""", S=rows)
        self.assertEqual(rows_of(found["T"]), [{"crop": "rye", "b": "x"}])

    def test_a_time_that_is_compared_with_a_text_draws_a_warning(self):
        rows = [{"timed": 0, "a": 2, "location": 1}]
        self.run_text("S: Filter(a > 1 and timed > '2008-01-01T00:00:00Z'): T", S=rows)
        self.assertIn("q.aql:1:21: warning: 'timed' is a time", self.warnings)
        self.extension = ".smc"
        self.run_text("SMC T: {A=S} ['2008' < A.time ;; true]", S=rows)
        self.assertIn("q.smc:1:26: warning: 'time' is a time", self.warnings)

    def test_a_key_that_is_made_a_double_joins_by_value(self):
        text = """S, R: $1.Map(k = k * 1e0, a), $2.Map(k = k * 1e0, b),
                  Join(Predicate = '$1.k = $2.k'): T"""
        found = self.run_text(
            text, S=[{"timed": 0, "k": 2, "a": 1}], R=[{"timed": 1, "k": 2.0, "b": 3}]
        )
        self.assertEqual(rows_of(found["T"]), [{"k": 2, "a": 1, "b": 3}])

    def test_signs(self):
        found = self.run_text("S: Filter(a > +1), Map(b = -a * +2): T", S=[{"timed": 0, "a": 2}])
        self.assertEqual(rows_of(found["T"]), [{"b": -4}])

    def test_a_source_with_no_attribute_draws_one_warning(self):
        self.run_text("S: : T", S=[{"timed": 0, "a": 2}])
        self.assertEqual(self.warnings.count("only 'timed'"), 1)

    def test_refusals(self):
        self.assert_refusals(
            [
                ("S: ^Fliter(a > 1): T", "did you mean 'Filter'?"),
                ("S: Filter('a >^'): T", "expected a value"),
                ("S, R: ^Filter(a > 1): T", "combine them first"),
                ("S, R: $^3.Filter(a > 1): T", "from 1 to 2"),
                ("S, R: Join(Predicate = '^a = 1'): T", "say whose"),
                ("S: Filter(a > 1): ^S", "in a circle"),
                ("S: Map(a): T  R, T: Union(): ^S", "in a circle"),
                ("S: ^Union(): T", "two streams"),
                ("S: Map(speed), Filter(^sped > 1): T", "did you mean 'speed'?"),
                ("S: Filter(a > 1): T, ^U", "no stream is left"),
                ("S: Aggregate(n = count(), Window(size = 5, ^size = 6)): T", "one size"),
                ("S: Aggregate(n = count(), Window(size=5, slide=1, ^slide=2s)): T", "one slide"),
                ("S: Aggregate(n = count(), Window(size=5), ^Window(size=6)): T", "one Window"),
                ("S, R: Join(Window1(size = 5), ^Window1(size = 6)): T", "one Window1"),
                ("S, R: Join(Window1^(size=5, partition=a, partition=b)): T", "one partition"),
                ("S, R: Join(Window1(size=5, slide=2), Window2(size=5, ^slide=3)): T", "alike"),
                ("(" * 5000, "depth of 50"),
            ]
        )
