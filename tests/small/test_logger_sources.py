"""PASN-QL on real logger files and traces, beside a plain reading of them."""

import csv
from statistics import mean

from tests.small.tuples import LanguageCase, rows_of, seconds
from tests.support import shared

TRACES = {f"C1_SE_CH1_0_5_m2024013014{m}20.tra": f"2024-01-30T14:{m}:20Z" for m in (18, 22, 26)}


def points(name):
    text = shared("data", "loggers", name).read_text()
    fields = [line.split(";") for line in text.partition("[Trace.")[2].splitlines()]
    return [
        {"timed": seconds(TRACES[name]), "position": float(f[1]), "value": float(f[2])}
        for f in fields
        if len(f) == 5 and f[0].isdigit()
    ]


class LoggerSourceTest(LanguageCase):
    extension = ".pasn"

    def test_traces(self):
        text = """fibre = data(Dts1, attributes => timed|position|value,
                               conditions => {channel => [1..1], position => [10..20)});
                  means = aggregate(fibre, by => position, compute => {mean => avg(value)},
                                    window => (MAX_ID-2..MAX_ID]);
                  show(fibre, 'data'); show(means, 'data');"""
        found = self.run_text(text, *(shared("data", "loggers", name) for name in TRACES))
        traces = [[p for p in points(name) if 10 <= p["position"] < 20] for name in TRACES]
        self.assert_rows(rows_of(found["fibre"]), [point for trace in traces for point in trace])
        means = [
            {"position": b["position"], "mean": mean([a["value"], b["value"]]), "timed": b["timed"]}
            for a, b in zip(*traces[1:], strict=True)
        ]
        last = sorted(found["means"][-1][1], key=lambda row: row["position"])
        for row, expected in zip(last, means, strict=True):
            for name, value in expected.items():
                self.assertAlmostEqual(row[name], value, places=5)
        self.assertEqual(self.warnings, "")

    def test_a_row_with_a_missing_value_is_kept(self):
        file = self.save(
            "station.csv", "time,Air T,rh\n2009-01-01 12:00,3,80\n2009-01-01 12:01,,70\n"
        )
        text = "x = data(S, attributes => timed|'Air T'|rh|sensor); show(x, 'data');"
        self.assertEqual(
            rows_of(self.run_text(text, S=file)["x"]),
            [
                {"timed": 0, "Air_T": 3, "rh": 80, "sensor": "station"},
                {"timed": 60, "rh": 70, "sensor": "station"},
            ],
        )

    def test_toa5_columns(self):
        file = shared("data", "loggers", "toa5-cr1000x-10min.dat")
        _, names, _, _, *table = csv.reader(file.read_text().splitlines())
        column = names[4]
        text = f"x = data(S, attributes => timed|'{column}'); show(x, 'data');"
        found = [list(row.values()) for row in rows_of(self.run_text(text, S=file)["x"])]
        expected = [[seconds(r[0] + "Z"), round(float(r[4]), 6)] for r in table if r[4] != "NAN"]
        self.assertGreater(len(expected), 100)
        self.assertEqual(found, expected)
