"""PASN-QL on real logger files and traces, beside a plain reading of them."""

import csv
from statistics import mean

from tests.small.test_pasn import TABLES, WINDOWS, near, within
from tests.small.tuples import LanguageCase, rows_of, seconds, trig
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


def sensornet_points(path):
    lines = [line.split("\t") for line in path.read_text("latin-1").replace(",", ".").splitlines()]
    header = {fields[0]: fields[1] for fields in lines if len(fields) == 2}
    timed = seconds(f"{header['date'].replace('/', '-')}T{header['time']}Z")
    rows = [fields for fields in lines if len(fields) == 4][1:]
    return [{"timed": timed, "position": float(row[0]), "value": float(row[1])} for row in rows]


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

    def on_the_traces(self, definition):
        """The thesis's tables, with the traces as its fibre, and a class each 20 seconds."""
        start = int(seconds("2018-01-07T20:15:02Z"))
        classes = [
            {"timed": start + 20 * n, "class": ["cold", "hot", "mild", "hot", "cold"][n % 5]}
            for n in range(80)
        ]
        files = sorted(shared("data", "loggers").glob("channel 1 2018*.ddf"))
        feeds = [f"--stream=Hourly_Avg_Dts1={file}" for file in files]
        self.table1 = [p for file in files for p in sensornet_points(file) if 3 < p["value"] < 7]
        self.table2 = [row for row in classes if row["class"] != "mild"]
        second = self.save("classes.trig", trig(classes))
        text = f"{TABLES} x = {definition}; show(x, 'data');"
        found = self.run_text(text, *feeds, Temp_Classifier_Dts1=second)["x"]
        self.assertEqual(self.warnings, "")
        return found

    def test_the_joins_of_the_thesis(self):
        join = f"join(table1|table2, on => timed, delta => 5s, trigger => LAST < %s, {WINDOWS})"
        found = self.on_the_traces(join % "MAX_SID")
        self.assert_rows(rows_of(found), near(self.table1, self.table2))
        found = dict(self.on_the_traces(join % "NOW-5m"))
        for minute in (25, 30, 35):
            now = seconds(f"2018-01-07T20:{minute}:00Z")
            held = within(self.table1, now - 3600, now - 1), within(self.table2, now - 900, now - 1)
            self.assert_rows(found[now], near(*held))

    def test_the_union_of_the_thesis(self):
        found = self.on_the_traces(f"union(table1|table2, trigger => LAST < MAX_SID-10, {WINDOWS})")
        times = sorted({row["timed"] for row in self.table1 + self.table2})
        self.assertEqual([now for now, _ in found], times[10::11])
        for now, rows in found:
            held = within(self.table1, now - 3600, now) + within(self.table2, now - 900, now)
            self.assert_rows(rows, held)
        self.assertTrue(any("position" in row for row in found[-1][1]))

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

    def test_columns_that_are_named_like_a_traces_attributes(self):
        table = "time,position,temperature,value\n2009-01-01 12:00,1,3,9\n2009-01-01 12:01,2,4,8\n"
        text = """x = data(S, attributes => position|temperature|value,
                           conditions => {position => [2..3]}); show(x, 'data');"""
        found = self.run_text(text, S=self.save("cart.csv", table))
        self.assertEqual(rows_of(found["x"]), [{"position": 2, "temperature": 4, "value": 8}])

    def test_toa5_columns(self):
        file = shared("data", "loggers", "toa5-cr1000x-10min.dat")
        _, names, _, _, *table = csv.reader(file.read_text().splitlines())
        column = names[4]
        text = f"x = data(S, attributes => timed|'{column}'); show(x, 'data');"
        found = [list(row.values()) for row in rows_of(self.run_text(text, S=file)["x"])]
        expected = [[seconds(r[0] + "Z"), round(float(r[4]), 6)] for r in table if r[4] != "NAN"]
        self.assertGreater(len(expected), 100)
        self.assertEqual(found, expected)
