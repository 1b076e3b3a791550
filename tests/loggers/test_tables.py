"""Tables as people save them, their bad rows, and mappings."""

import gzip
from datetime import UTC, datetime, timedelta

from tests.cli.support import reports
from tests.loggers.support import OBSERVATIONS, LoggerTest

FIRST = datetime(2024, 1, 2, 13, 30, tzinfo=UTC)
SECOND = datetime(2024, 1, 13, 0, 5, tzinfo=UTC)
CLEAN = "time,air (°C)\n2024-01-02 13:30:00,1.5\n2024-01-13 00:05:00,-1234.25\n"
EXPECTED = [
    {"sensor": "in", "property": "air", "unit": "°C", "time": time, "value": value}
    for time, value in [(FIRST, 1.5), (SECOND, -1234.25)]
]
TOA5 = """"TOA5","Hut","CR1000","1","OS","CPU:a.cr1","2","Table"
"TIMESTAMP","RECORD","air"
"TS","RN","C"
"","","Avg"
"2024-01-02 13:30:00",0,1.5
"2024-01-02 13:31:00",1,"NAN"
"2024-01-02 13:32:00",2,-7999
"""
TRA = """[Trace]\nInstrumentSerial;X\n[Trace.1]\n0;0.5;20.5\n1;1.0;oops\n2;1.5;21\n
Date.Year;2024\nDate.Month;1\nDate.Day;2\nTime.Hour;13\nTime.Minute;30\nTime.Second;0\n"""


def timed(first, second, heading="time"):
    return f"{heading},air (°C)\n{first},1.5\n{second},-1234.25\n"


def column(rows, name="value"):
    return [row[name] for row in rows]


class Spellings(LoggerTest):
    def test_each_reads_like_the_clean_file(self):
        semicolons = CLEAN.replace(",", ";").replace(".", ",")
        forms = {
            "clean": CLEAN,
            "byte order mark": CLEAN.encode("utf-8-sig"),
            "Latin-1": CLEAN.encode("latin-1"),
            "UTF-16": CLEAN.encode("utf-16"),
            "gzip": gzip.compress(CLEAN.encode()),
            "CR": CLEAN.replace("\n", "\r"),
            "CRLF, none at the end": CLEAN.strip().replace("\n", "\r\n"),
            "tabs": CLEAN.replace(",", "\t"),
            "decimal commas": semicolons,
            "thousands points": semicolons.replace("1234", "1.234"),
            "thousands commas": CLEAN.replace("-1234.25", '"\u22121,234.25"'),
            "title": "Hut 7, winter\nExported:,2025-03-01\n\n" + CLEAN + ",\n\n",
            "units row": CLEAN.replace("air (°C)", "air\n,°C"),
            "commented header": "# from the hut\n# " + CLEAN,
            "header repeated": CLEAN.replace("1.5\n", "1.5\ntime,air (°C)\n"),
            "day first": timed("02.01.2024 13:30", "13.01.2024 00:05"),
            "AM and PM": timed("1/2/2024 1:30:00 PM", "1/13/2024 12:05 am"),
            "month names": timed("2 Jan 2024 13:30", '"January 13, 2024 00:05"'),
            "own zones": timed("2024-01-02T14:30+01:00", "20240113T000500Z"),
            "zone in the name": timed("2024/01/02 8:30", "2024/01/12 19:05", '"Time, GMT-05:00"'),
            "date and time": timed("2024-01-02,14:30", "2024-01-13,01:05", "Date,Time (UTC+1)"),
            "Unix time": timed(1704202200, 1705104300000),
            "JSON lines": '{"time":"2024-01-02T13:30:00Z","air (°C)":1.5,"x":null}\n'
            '{"air (°C)":-1234.25,"time":1705104300}',
            "JSON after a comment": '// hut\n{"t":"2024-01-02 13:30","air (°C)":1.5}\n'
            '{"t":"2024-01-13 00:05","air (°C)":-1234.25}',
            "JSON array": '[\n {\n  "t": "02/01/2024 13:30",\n  "air (°C)": 1.5\n },\n'
            ' {"t": "13/01/2024 00:05", "air (°C)": -1234.25}\n]\n',
        }
        for name, content in forms.items():
            with self.subTest(name):
                self.assertEqual(self.observe(self.save(content)), EXPECTED)
                self.assertEqual(self.messages, "")

    def test_a_prefix_for_properties_goes_with_a_vocabulary_for_provenance(self):
        query = self.file("all.rq", "SELECT ?o { STREAM <urn:in> { ?s ?p ?o } }")
        options = ["--property-prefix", "urn:mine:", "--vocabulary", "opm"]
        done = self.weir("run", "-q", query, *options, self.save(CLEAN))
        self.assertIn("urn:mine:air", done.stdout)

    def test_no_header(self):
        rows = self.observe(self.save(CLEAN.partition("\n")[2]))
        self.assertEqual(column(rows, "property"), ["column2"] * 2)
        self.assertIn("no header", self.messages)

    def test_open_date_order_is_refused(self):
        name = self.save(timed("02/01/2024 13:30", "03/01/2024 13:30"))
        self.assertEqual(self.observe(name, status=1), [])
        self.assertRegex(self.messages, "in.dat:2.*02/01/2024.*--date-order")
        self.assertEqual(self.observe(name, "--date-order", "dmy")[0]["time"], FIRST)
        self.assertEqual(self.observe(name, "--date-order", "mdy")[0]["time"].month, 2)

    def test_the_last_row_settles_the_order(self):
        times = [FIRST + timedelta(minutes=2 * n) for n in range(7600)]
        text = "time,v\n" + "".join(f"{time:%d/%m/%Y %H:%M},1\n" for time in times)
        self.assertEqual(column(self.observe(self.save(text)), "time"), times)
        self.assertEqual(column(self.observe("-", stdin=text), "time"), times)

    def test_open_decimal_mark_is_refused(self):
        name = self.save("time;v\n2024-01-02;1,234\n")
        self.observe(name, status=1)
        self.assertIn("--decimal", self.messages)
        self.assertEqual(column(self.observe(name, "--decimal", "comma")), [1.234])
        self.assertEqual(column(self.observe(name, "--decimal", "point")), [1234])

    def test_bad_rows_are_reported_and_the_rest_is_read(self):
        bad = ["2024-02-30,1", "2024-01-03", "2024-01-03,1,2", "2024-01-03,abc", '2024-01-03,"1']
        good = [f"2024-01-{10 + n},{n}" for n in range(5)]
        lines = [line for pair in zip(bad, good, strict=True) for line in pair]
        rows = self.observe(self.save("\n".join(["time,v", *lines])), status=1)
        self.assertEqual(column(rows), [0, 1, 2, 3, 4])
        for line in (2, 4, 6, 8, 10):
            self.assertIn(f"in.dat:{line}:", self.messages)

    def test_a_garbled_first_row_is_not_the_header(self):
        rows = self.observe(self.save(CLEAN.replace(")\n", ")\nbad,row\n")), status=1)
        self.assertEqual(rows, EXPECTED)
        self.assertIn("in.dat:2:", self.messages)

    def test_columns_parted_by_spaces(self):
        self.assertEqual(column(self.observe(self.save("a  b\n1 2\n", "in.csv"))), [1, 2])

    def test_text_sensors_and_missing_values(self):
        text = 'time,station,note,v\n2024-01-02,a b,"x, ""y""\n<z>",-9999.0\n2024-01-03,c,,NaN\n'
        rows = self.observe(self.save(text), "--missing", "-9999")
        self.assertEqual([(row["sensor"], row["value"]) for row in rows], [("a b", 'x, "y"\n<z>')])

    def test_toa5_marks_and_joined_files(self):
        name = self.save(TOA5 + TOA5.replace("Hut", "Top").replace("13:3", "14:3"))
        self.assertEqual(column(self.observe(name), "sensor"), ["Hut", "Top"])
        self.assertIn("--keep-marks", self.messages)
        self.assertEqual(column(self.observe(name, "--keep-marks")), [1.5, -7999] * 2)

    def test_trace_with_a_bad_point_or_cut_short(self):
        self.assertEqual(column(self.observe(self.save(TRA), status=1), "position"), [0.5, 1.5])
        self.assertIn("in.dat:5:", self.messages)
        self.assertEqual(self.observe(self.save(TRA.partition("Time")[0]), status=1), [])
        self.assertIn("cut short", self.messages)

    def test_bad_json_line(self):
        text = '{"ts":1704202200,"a":{"b":[true]}}\n{"ts":17042\n{"ts":1704202201,"c":"x"}\n'
        rows = self.observe(self.save(text), status=1)
        self.assertEqual([(r["property"], r["value"]) for r in rows], [("a.b.0", True), ("c", "x")])
        self.assertIn("in.dat:2:", self.messages)

    def test_rows_of_a_pipe_come_at_once(self):
        process = self.start("run", "--query", self.save(OBSERVATIONS, "q.rq"), "-")
        process.stdin.write(b"time,v\n2024-01-02 10:00,7\n")
        self.assertIn('"value":"7"', self.next_line(process))
        process.stdin.write(b"2024-01-02 10:01,8\n")
        self.assertIn('"value":"8"', self.next_line(process))

    def test_converted_text_gives_the_same_events(self):
        trig = self.weir("convert", self.save(CLEAN)).stdout
        self.assertEqual(self.observe(self.save(trig, "out.trig")), EXPECTED)


class Mappings(LoggerTest):
    def test_columns_are_variables(self):
        mapping = self.file(
            "m.rq",
            """CONSTRUCT { [] :kelvin ?k ; :at ?time ; :by ?_sensor ; :note ?nothing } # {
            WHERE { BIND(?air + 273 AS ?k) FILTER(?air > 0) }""",
        )
        query = self.file("q.rq", "SELECT ?k { STREAM :in { [] :kelvin ?k ; :at ?t ; :by ?s } }")
        done = self.weir("run", "--query", query, "--mapping", mapping, self.save(CLEAN))
        found = [(r["time"], r["added"][0]["k"]["value"]) for r in reports(done.stdout)]
        self.assertEqual(found, [("2024-01-02T13:30:00Z", "274.5")])
        self.assertIn("?nothing is none of the columns: time, air", done.stderr)

    def test_a_bad_mapping_stops_before_input(self):
        done = self.weir("convert", "--mapping", self.file("m.rq", "ASK {}"), "-", status=2)
        self.assertIn("a mapping has the form", done.stderr)
