"""PASN-QL gives the rows of a plain calculation."""

import random
from statistics import mean

from tests.small.tuples import LanguageCase, rows_of, trig

CHANCE = random.Random(1)
FIBRE = [
    {"timed": t, "channel": CHANCE.randint(1, 2), "position": t % 4, "value": CHANCE.randint(2, 8)}
    for t in range(0, 4800, 20)
]
CLASSES = [
    {"timed": t + CHANCE.randint(1, 9), "class": CHANCE.choice(["cold", "hot", "mild"])}
    for t in range(0, 4800, 60)
]
TABLES = """
table1 = data(Hourly_Avg_Dts1, attributes => timed|position|value,
             conditions => {channel => [1..1], value => (3..7)});
table2 = data(Temp_Classifier_Dts1, attributes => timed|class,
             conditions => {class => ('cold','hot')});
"""
WINDOWS = "window => { table1 => [NOW-1h..NOW], table2 => [NOW-15m..NOW] }"
TABLE1 = [
    {k: v for k, v in row.items() if k != "channel"}
    for row in FIBRE
    if row["channel"] == 1 and 3 < row["value"] < 7
]
TABLE2 = [row for row in CLASSES if row["class"] != "mild"]


def within(rows, low, high):
    return [row for row in rows if low <= row["timed"] <= high]


def near(left, right):
    return [b | a for a in left for b in right if abs(a["timed"] - b["timed"]) <= 5]


class PasnTest(LanguageCase):
    extension = ".pasn"

    def show(self, definitions, options=""):
        text = f"{TABLES} {definitions}; show(x, 'data'{options});"
        return self.run_text(text, Hourly_Avg_Dts1=FIBRE, **self.second(definitions)).get("x", [])

    @staticmethod
    def second(text):
        return {"Temp_Classifier_Dts1": CLASSES} if "table2" in text else {}

    def test_snippet_3(self):
        text = f"""{TABLES}
        jointable1 = join(table1|table2, on => timed, delta => 5s, trigger => LAST < MAX_SID,
                          {WINDOWS});
        show(jointable1, 'data', format => 'csv',
             labels => {{ timed => 'Measure date', value => 'Temperature (C)' }},
             prefixes => {{ position => 'P' }}, postfixes => {{ value => 'C' }});
        show(jointable1, 'provenance_graph');"""
        streams = {"Hourly_Avg_Dts1": FIBRE, "Temp_Classifier_Dts1": CLASSES}
        reports = self.run_text(text, "--format", "jsonl", **streams)
        expected = [
            {
                "Measure_date": row["timed"],
                "position_": f"P{row['position']}",
                "Temperature_C": f"{row['value']}C",
                "class": row["class"],
            }
            for row in near(TABLE1, TABLE2)
        ]
        self.assert_rows(rows_of(reports["jointable1"]), expected)
        self.assertCountEqual(
            [tuple(row.values()) for row in rows_of(reports["jointable1.2"])],
            [
                ("jointable1", "join", "table1"),
                ("jointable1", "join", "table2"),
                ("table1", "data", "Hourly_Avg_Dts1"),
                ("table2", "data", "Temp_Classifier_Dts1"),
            ],
        )

    def test_intervals_and_sequences(self):
        devices = ["bt001", "bt044", "bt100", "ct010", 1, 3, 5, 5.5]
        rows = [{"timed": t, "a": a} for t, a in enumerate(devices)]
        for condition, kept in [
            ("a => (1..5]", [3, 5]),
            ("a => ['bt001'..'bt100')", ["bt001", "bt044"]),
            ("a => (1,2,3,4)", [1, 3]),
            ("a => [1,'bt044',3,'ct010']", ["bt044", "ct010", 1, 3]),
            ("a => [-2..1.0]", [1]),
            ("a => 5.5", [5.5]),
            ("a => [0..3)|(5..6]|'ct010'", ["ct010", 1, 5.5]),
            ("timed => ('01.01.2009 12:00:00'..'01.01.2009 12:00:03')", ["bt044", "bt100"]),
            ("timed => ['2009-01-01T13:00:07+01:00'..'2.1.2009']", [5.5]),
        ]:
            with self.subTest(condition):
                text = (
                    f"x = data(S, attributes => a, conditions => {{{condition}}}); show(x,'data')"
                )
                found = rows_of(self.run_text(text, S=rows)["x"])
                self.assertEqual([row["a"] for row in found], kept)

    def test_union_triggered_by_count(self):
        reports = self.show(f"x = union(table1|table2, trigger => LAST < MAX_SID-10, {WINDOWS})")
        times = sorted(row["timed"] for row in TABLE1 + TABLE2)[10::11]
        self.assertEqual([time for time, _ in reports], times)
        for now, rows in reports:
            self.assert_rows(rows, within(TABLE1, now - 3600, now) + within(TABLE2, now - 900, now))

    def test_join_triggered_by_time(self):
        options = f"on => timed, delta => 5s, trigger => LAST < NOW-5m, {WINDOWS}"
        reports = dict(self.show(f"x = join(table1|table2, {options})"))
        for now in range(900, 4801, 300):
            held = within(TABLE1, now - 3600, now - 1), within(TABLE2, now - 900, now - 1)
            self.assertCountEqual(reports.get(now, []), near(*held))
        self.assertGreater(len(rows_of(reports.items())), 10)

    def test_operators_without_windows(self):
        self.assert_rows(rows_of(self.show("x = union(table1|table2)")), TABLE1 + TABLE2)
        self.assertEqual(self.warnings, "")
        found = self.show("x = join(table1|table2, on => timed, delta => 5s)")
        self.assert_rows(rows_of(found), near(TABLE1, TABLE2))

    def test_windows(self):
        for window, holds in [
            ("(MAX_ID-5..MAX_ID)", lambda rows: rows[-5:]),
            ("[MAX_ID-5..MAX_ID]", lambda rows: rows[-6:]),
            ("[NOW-10m..NOW]", lambda rows: within(rows, rows[-1]["timed"] - 600, 9999)),
            ("(NOW-10m..NOW)", lambda rows: within(rows, rows[-1]["timed"] - 599, 9999)),
            ("(NOW-10m..NOW+1h)", lambda rows: within(rows, rows[-1]["timed"] - 599, 9999)),
            ("['01.01.2009 12:10:00'..NOW]", lambda rows: within(rows, 600, 9999)),
            (
                "['01.01.2009 12:10:00'..'01.01.2009 12:30:00']",
                lambda rows: within(rows, 600, 1800),
            ),
        ]:
            with self.subTest(window):
                compute = "compute => {n => count(), total => sum(value)}"
                found = dict(self.show(f"x = aggregate(table1, {compute}, window => {window})"))
                checked = 0
                for count, row in enumerate(TABLE1, 1):
                    held = holds(TABLE1[:count])
                    if row in held:
                        total = sum(each["value"] for each in held)
                        expected = {"n": len(held), "total": total, "timed": row["timed"]}
                        self.assertEqual(found[row["timed"]], [expected])
                        checked += 1
                self.assertGreater(checked, 5)

    def test_each_input_has_its_own_window_and_it_may_end_early(self):
        def came(rows, now):
            return within(rows, 0, now)

        windows = {
            "(MAX_ID-5..MAX_ID)": lambda rows, now: came(rows, now)[-5:],
            "(NOW-10m..NOW)": lambda rows, now: within(rows, now - 599, now),
            "[NOW-20m..NOW-10m]": lambda rows, now: within(rows, now - 1200, now - 600),
            "(NOW-20m..NOW-10m)": lambda rows, now: within(rows, now - 1199, now - 601),
            "[MAX_ID-6..MAX_ID-2]": lambda rows, now: came(rows, now)[-7:-2],
            "(MAX_ID-6..MAX_ID-2)": lambda rows, now: came(rows, now)[-6:-3],
            "['01.01.2009 12:10:00'..NOW-5m]": lambda rows, now: within(rows, 600, now - 300),
            "[MAX_ID-5..NOW]": lambda rows, now: came(rows, now)[-6:],
            "(MAX_ID-9..NOW-3m]": lambda rows, now: came(came(rows, now)[-9:], now - 180),
            "[NOW-20m..MAX_ID-2)": lambda rows, now: within(came(rows, now)[:-3], now - 1200, now),
            "['01.01.2009 12:10:00'..MAX_ID-2]": lambda rows, now: within(
                came(rows, now)[:-2], 600, now
            ),
            "[NOW-30m..'01.01.2009 12:40:00']": lambda rows, now: within(
                rows, now - 1800, min(now, 2400)
            ),
            "(MAX_ID-9..'01.01.2009 12:40:00')": lambda rows, now: came(came(rows, now)[-9:], 2399),
            "[NOW..NOW]": lambda rows, now: within(rows, now, now),
        }
        spelled = list(windows)
        for first, second in zip(spelled, spelled[1:] + spelled[:1], strict=True):
            with self.subTest(first=first, second=second):
                window = f"window => {{table1 => {first}, table2 => {second}}}"
                found = dict(
                    self.show(f"x = union(table1|table2, {window}, trigger => LAST <= MAX_SID-7)")
                )
                for now in sorted(row["timed"] for row in TABLE1 + TABLE2)[20::7]:
                    self.assertCountEqual(
                        found.get(now, []),
                        windows[first](TABLE1, now) + windows[second](TABLE2, now),
                    )

    def test_a_window_that_ends_early_needs_no_trigger(self):
        found = self.show("x = project(table1, attributes => timed, window => [NOW-1h..NOW-7m])")
        due = [row["timed"] for row in TABLE1 if row["timed"] + 420 <= FIBRE[-1]["timed"]]
        self.assertEqual(found[: len(due)], [(time + 420, [{"timed": time}]) for time in due])

    def test_a_trigger_at_a_fixed_time_runs_once(self):
        trigger = "trigger => LAST < '01.01.2009 12:30:00'"
        for window, held in [
            ("", within(TABLE1, 0, 1799)),
            (", window => (MAX_ID-3..MAX_ID]", within(TABLE1, 0, 1799)[-3:]),
            (", window => [NOW-10m..NOW]", within(TABLE1, 1200, 1799)),
        ]:
            with self.subTest(window):
                found = self.show(
                    f"x = select(table1, conditions => {{value => [0..9]}}, {trigger}{window})"
                )
                self.assertEqual([time for time, _ in found], [1800])
                self.assert_rows(found[0][1], held)

    def test_a_later_file_shows_what_an_earlier_one_defines(self):
        shows = self.save("shows.pasn", "x = union(table1|table2); show(x, 'data');")
        found = self.run_text(
            TABLES, "-q", shows, Hourly_Avg_Dts1=FIBRE, Temp_Classifier_Dts1=CLASSES
        )
        self.assert_rows(rows_of(found["x"]), TABLE1 + TABLE2)

    def test_a_chain_over_an_aggregate(self):
        found = self.show("""
            means = aggregate(table1, by => position, compute => {value => avg(value)},
                              trigger => LAST < NOW-10m);
            warm = select(means, conditions => {value => [5..9]});
            x = project(warm, attributes => position|value)""")
        groups = {}
        for row in TABLE1:
            groups.setdefault((row["timed"] // 600, row["position"]), []).append(row["value"])
        means = [{"position": key[1], "value": mean(values)} for key, values in groups.items()]
        self.assert_rows(rows_of(found), [row for row in means if row["value"] >= 5])

    def test_count_window_with_a_time_trigger(self):
        found = dict(
            self.show("""x = select(table1, conditions => {value => [5..6]},
                         window => (MAX_ID-6..MAX_ID], trigger => LAST < NOW-20m)""")
        )
        for now in (1200, 2400, 3600):
            held = within(TABLE1, 0, now - 1)[-6:]
            self.assert_rows(found[now], [row for row in held if row["value"] >= 5])

    def test_sort(self):
        found = self.show("""x = sort(table1, by => value|timed, order => 'desc', limit => 3,
                                      trigger => LAST < NOW-20m)""")
        for now, rows in found:
            held = within(TABLE1, now - 1200, now - 1)
            self.assertEqual(rows, sorted(held, key=lambda r: (-r["value"], -r["timed"]))[:3])
        self.assertGreaterEqual(len(found), 4)

    def test_pages(self):
        found = self.show(
            "x = project(table1, attributes => timed|value)", ", page=>2, perPage=>25"
        )
        self.assertEqual([r["timed"] for r in rows_of(found)], [r["timed"] for r in TABLE1[25:50]])

    def test_join_on_a_value_renames_what_clashes(self):
        text = """a = data(A, attributes => k|v); b = data(B, attributes => k|v);
                  x = join(a|b, on => k, window => [NOW-1m..NOW]); show(x, 'data');"""
        left = [{"timed": 0, "k": 1, "v": 10}, {"timed": 1, "k": 2, "v": 20}]
        found = self.run_text(text, A=left, B=[{"timed": 2, "k": 2, "v": 30}])
        self.assertEqual(rows_of(found["x"]), [{"k": 2, "v": 20, "b_v": 30}])

    def test_keys_are_compared_by_value(self):
        text = """a = data(A, attributes => k|v); b = data(B, attributes => k|w);
                  j = join(a|b, on => k, window => [NOW-1m..NOW]); show(j, 'data');
                  g = aggregate(a, by => k, compute => {n => count(k)}, trigger => LAST < NOW-1m);
                  show(g, 'data');"""
        keys = ["2", "2.0", "2e0", "'2'", "0.10", "1e-1", "1e-50", "0", "9007199254740993"]
        left = trig([{"timed": t, "k": f"@{k}@", "v": t} for t, k in enumerate(keys)])
        left = self.save("left.trig", left.replace('"@', "").replace('@"', ""))
        right = [{"timed": 20 + t, "k": k, "w": t} for t, k in enumerate([2.0, 0.1, 0, 2**53])]
        found = self.run_text(text, A=left, B=right)
        pairs = [(row["v"], row["w"]) for row in rows_of(found["j"])]
        self.assertCountEqual(pairs, [(0, 0), (1, 0), (2, 0), (4, 1), (5, 1), (7, 2)])
        groups = [(row["k"], row["n"]) for row in rows_of(found["g"])]
        self.assertCountEqual(groups, [(2, 3), ("2", 1), (0.1, 2), (0, 1), (0, 1), (2**53, 1)])

    def test_sources_by_annotation_and_removal(self):
        notes = self.save(
            "notes.ttl", "PREFIX : <http://example.org/> :A :site 1, 2 . :B :site 3 ."
        )
        text = """x = data(Old, attributes => v); show(x, 'data'); remove(x);
                  x = data(*, annotations => {site => [1..2]}, attributes => source|v);
                  show(x, 'data');"""
        feeds = [
            f"--stream=http://example.org/{name}={self.stream(name, v)}"
            for v, name in enumerate(["A", "B", "Old"])
        ]
        found = self.run_text(text, "--data", notes, *feeds)
        self.assertEqual(found, {"x": [(0, [{"source": "http://example.org/A", "v": 0}])]})

    def stream(self, name, value):
        return self.save(f"{name}.trig", trig([{"timed": 0, "v": value}]))

    def test_text_stays_text(self):
        odd = '") } ; DROP ALL # \\'
        quoted = odd.replace("\\", "\\\\")
        text = f"x = data(S, attributes => a, conditions => {{a => '{quoted}'}}); show(x, 'data')"
        found = self.run_text(text, S=[{"timed": 0, "a": odd}, {"timed": 1, "a": "b"}])
        self.assertEqual(rows_of(found["x"]), [{"a": odd}])

    def test_an_attribute_that_never_comes_draws_a_warning(self):
        text = "x = data(S, attributes => a|vlaue); show(x, 'data')"
        self.assertEqual(self.run_text(text, S=[{"timed": 0, "a": 1, "value": 2}]), {})
        self.assertRegex(self.warnings, r"q.pasn:1:29: .*no tuple of 'S' had the attribute 'vlaue'")
        self.assertIn("did you mean 'value'?", self.warnings)
        self.assertNotIn("attribute 'a'", self.warnings)

    def test_refusals(self):
        t = "t = data(S, attributes => timed|value); "
        self.assert_refusals(
            [
                ("t = data(S, attributes => plot^, moist);", "separated by '|', as in a|moist"),
                (t + "u = sort(t, by => timed^, value, limit => 1);", "separated by '|'"),
                ("t = ^dta(S);", "did you mean 'data'?"),
                ("t = data(S, ^atributes => a);", "did you mean 'attributes'?"),
                ("table = data(S); show(^tabel, 'data');", "did you mean 'table'?"),
                (t + "u = select(t, conditions => {^valeu => 1});", "did you mean 'value'?"),
                (t + "u = select(t, conditions => {value => [7..^3]});", "empty"),
                (t + "u = select(t, conditions => {timed => ^'31.02.2009'});", "is no time"),
                (t + "u = union(t|t, window => ^(NOW..MAX_ID]);", "empty"),
                (t + "u = union(t|t, trigger => LAST < ^'01.01.1969');", "after 01.01.1970"),
                (t + "u = select(t, conditions => {value ^> 3});", "value => (3..100]"),
                (t + "show(t^);", "show(t, 'data')"),
                (t + "^u = join(t|t);", "needs 'on"),
                (t + "u = union(t|t); ^remove(t);", "'u' reads 't'"),
                (t + "show(t, 'data', format => ^'htlm');", "did you mean 'html'?"),
                (t + "show(t, 'data', format => ^'image');", "choose from csv, html"),
                (t + "u = union(t|t, window => [NOW^+1h..NOW+2h]);", "did you mean '-'?"),
                (t + "u = union(t|t, window => ^[MAX_ID-2..MAX_ID-5]);", "empty"),
                (t + "show(t, ^'data);", "no closing"),
                ("t = data(S)^ show(t, 'data')", "expected ';'"),
                (t, "nothing is shown"),
            ]
        )
