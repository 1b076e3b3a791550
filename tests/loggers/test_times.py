"""Times as people and instruments spell them, in one column or over several."""

import json
from datetime import UTC, datetime

from tests.loggers.support import LoggerTest


def at(hour=0, minute=0, second=0, micro=0, day=31, month=1, year=2026):
    return datetime(year, month, day, hour, minute, second, micro, UTC)


SPELLINGS = {
    at(): """2026-01-31; 2026/1/31; 2026.01.31.; 2026 01 31; 2026_01_31; 31.01.2026; 31-01-26;
        31. 1. 2026; 1/31/26; 31 Jan 2026; 31-JAN-26; 31JAN2026; 2026-Jan-31; 2026Jan31;
        Jan. 31, 2026; January 31st, 2026; 31st of January 2026; 31. Januar 2026; 31-janv.-26;
        31 de enero de 2026; Saturday, January 31, 2026; Sa, 31.01.2026; 2026年1月31日;
        2026-01-31Z; 20260131; 46053""",
    at(5): "2026-01-31-05:00",
    at(22): """2026-01-31 22; 2026-01-31T22Z; 31.01.2026 22h; 1/31/2026 10 PM; 1/31/2026 10pm;
        2026013122; 1/31/2026 10:00 p. m.""",
    at(22, 30): """2026-01-31T22:30; 2026-01-31 2230; 31.01.2026, 22:30 Uhr; 31/01/2026 22h30;
        31.01.2026 22.30; Jan 31, 2026 at 10:30\u202fPM; 31/01/2026 - 22:30; 22:30 31/01/2026;
        10:30 PM, Jan 31 2026; 20260131-2230; 202601312230; 2026年1月31日 22:30; 46053.9375;
        46053,9375; 2026. 01. 31. 22:30; 31 janvier 2026 à 22:30""",
    at(22, 30, 15): """2026-01-31t22:30:15z; 2026-01-31_22-30-15; 2026-01-31-22-30-15;
        2026:01:31 22:30:15; 2026-01-31 22.30.15; 20260131_223015; 20260131T223015Z;
        20260131223015; 31JAN26:22:30:15; 31/Jan/2026:23:30:15 +0100; Sat Jan 31 22:30:15 2026;
        Sat Jan 31 23:30:15 CET 2026; Sat, 31 Jan 2026 22:30:15 GMT; 2026-01-31 23:30:15 +0100 CET;
        Sat Jan 31 2026 23:30:15 GMT+0100 (Central European Standard Time);
        2026-01-31T23:30:15+01:00[Europe/Paris]; 2026-01-31 17:30:15-05; 1769898615; 1769898615000;
        1769898615000000; 1769898615000000000; 1.769898615E9""",
    at(22, 30, 15, 250_000): """2026-01-31 22:30:15.25; 2026-01-31 22:30:15,250;
        2026-01-31 22:30:15:250; 1769898615.25; 1769898615250""",
    at(day=1, month=3): "2026-03; Mar 2026; März 2026; 03/2026; 1 mrt 2026; 2026-02-28 23:59:60",
}

ROWS = [at(0, 0), at(8, 30), at(23, 0)]
SPREAD = {
    "Date,Time": ["31/01/2026,0:00", "31/01/2026,8:30 AM", "31/01/2026,11 PM"],
    "Time,Date": ["00:00,20260131", "08:30,20260131", "23:00,20260131"],
    "DATE,TIME": ["2026-01-31,0", "2026-01-31,830", "2026-01-31,2300"],
    "date,time": ["20260131,000000", "20260131,083000", "20260131,230000"],
    "Datum,Uhrzeit": ["31.01.26,0.00", "31.01.26,8.30", "31.01.26,23.00"],
    "Date,Heure": ["31/01/2026,0h00", "31/01/2026,8h30", "31/01/2026,23h"],
    "Date ,Time": ["46053,0", "46053,0.354166667", "46053,0.958333333"],
    "Date, Time": [f"2026-01-31 00:00:00,1899-12-30 {time:%T}" for time in ROWS],
    "Date,Hour,Minute": ["2026-01-31,0,0", "2026-01-31,8,30", "2026-01-31,23,0"],
    "Year,Month,Day,Hour,Minute": ["2026,1,31,0,0", "2026,1,31,8,30", "2026,1,31,23,0"],
    "Day,Month,Year,Time": ["31,Jan,26,0:00", "31,Jan,26,8:30", "31,January,26,23:00"],
    "YY,MM,DD,hh,mm,ss": ["2026,01,31,00,00,0", "2026,01,31,08,30,0", "2026,01,31,23,00,0"],
    "year,month,day,Hour (UTC+1)": ["2026,1,31,1", "2026,1,31,9.5", "2026,1,31,24"],
    "Year,DOY,hhmm": ["2026,30,2400", "2026,31,830", "2026,31,2300"],
    "Year,Day,Hour": ["2026,31,0", "2026,31,0830", "2026,31,2300"],
    "year,day_of_year": ["2026,31", "2026,31.354166667", "2026,31.958333333"],
    "when,Year,Month,Day,Time": [f"{time:%F %R,%Y,%m,%d,%R}" for time in ROWS],
    "time,tz_cd": ["2026-01-30 19:00,EST", "2026-01-31 04:30,EDT", "2026-01-31 23:00,UTC"],
    "time,utc_offset": ["2026-01-31 01:00,1", "2026-01-31 14:00,5.5", "2026-01-31 22:00,-0100"],
}

HOBO = """"Plot Title: Pond"
"#","Date Time, GMT-05:00","Temp, °F (LGR S/N: 2045, SEN S/N: 2045, LBL: a)","RH, %",\
"Abs Pres, inHg (LGR S/N: 2045, SEN S/N: 7)","Stopped (LGR S/N: 2045)"
1,01/31/26 05:30:00 PM,40.5,80,29.9,
2,01/31/26 05:31:00 PM,,,,Logged
"""


class Times(LoggerTest):
    def read(self, text, *arguments, status=0):
        rows = self.observe(self.save(text), *arguments, status=status)
        return [(row["property"], row.get("time")) for row in rows]

    def test_spellings(self):
        for time, spellings in SPELLINGS.items():
            texts = [text.strip() for text in spellings.split(";")]
            names = [self.save(f"time\tv\n{text}\t1\n", f"{n}.tsv") for n, text in enumerate(texts)]
            found = {texts[int(row["sensor"])]: row.get("time") for row in self.observe(*names)}
            self.assertEqual(found, dict.fromkeys(texts, time))

    def test_columns_are_put_together(self):
        for heading, cells in SPREAD.items():
            with self.subTest(heading):
                text = f"{heading},v\n" + "".join(f"{row},1\n" for row in cells)
                self.assertEqual(self.read(text), [("v", time) for time in ROWS])

    def test_members_are_put_together(self):
        for members in [
            {"Date": "2026-01-31", "Time": "08:30"},
            {"time": 830, "date": 20260131},
            {"year": 2026, "month": 1, "day": 31, "hour": 8, "minute": 30},
            {"created_at": 1769848200},
        ]:
            self.assertEqual(self.read(json.dumps({**members, "v": 1})), [("v", ROWS[1])])

    def test_a_bare_nan_in_json_is_missing(self):
        members = {"time": "2026-01-31", "a": float("nan"), "b": 'a "NaN"', "c": float("-inf")}
        rows = self.observe(self.save(json.dumps(members) + "\n"))
        self.assertEqual([(row["property"], row["value"]) for row in rows], [("b", 'a "NaN"')])

    def test_a_reading_that_could_be_otherwise_is_told(self):
        for text, time, words in [
            ("Date,Time\n2026-01-31,0830", at(8, 30), "hhmm"),
            ("Date,Time\n2026-01-31,8.30", at(8, 30), "hh.mm"),
            ("Date,Hour\n2026-01-31,8.5", at(8, 30), "10.5 is 10:30"),
            ("Year,Day\n2026,31", at(), "day of the year"),
            ("Year,Month\n2026,1", at(day=1), "start of the month"),
            ("Year,Month,Day\n26,1,31", at(), "taken to be 2026"),
            ("time\n2026013108", at(8), "YYYYMMDDhh"),
            ("MESS_DATUM\n202601310830", at(8, 30), "read as times"),
        ]:
            with self.subTest(text):
                self.assertEqual(self.read(text.replace("\n", ",v\n") + ",1\n"), [("v", time)])
                self.assertIn(words, self.messages)

    def test_a_part_that_is_left_out_is_told(self):
        for text, name, time in [
            ("Date,Time\n2026-01-31,8", "Time", at()),
            ("time,tz\n2026-01-31 08:00,CST", "tz", at(8)),
            ("Year,Month,Day,Hour,mm\n2026,1,31,8,5", "mm", at(8)),
            ("Year,Month,Day,Hour,Min,Max\n2026,1,31,8,5,9", "Min", at(8)),
        ]:
            with self.subTest(text):
                self.assertIn((name, time), self.read(text + "\n"))
                self.assertIn(f"the column '{name}' is read as values", self.messages)

    def test_values_that_look_like_parts_stay_values(self):
        for text, names in [
            ("Year,Month,Day,Min,Max\n2026,1,31,5,9", ["Min", "Max"]),
            ("time,hours,zone\n2026-01-31 08:00,5,2", ["hours", "zone"]),
            ("time,run_time,code\n2026-01-31 08:00,1769898615,10.30", ["run_time", "code"]),
        ]:
            self.assertEqual([name for name, _ in self.read(text + "\n")], names)
            self.assertEqual(self.messages, "")

    def test_ten_digits_are_seconds_if_any_must_be(self):
        seconds = datetime.fromtimestamp(2026013108, UTC)
        for text in ["time,v\n2026013108,1\n2026013168,2\n", "epoch,v\n2026013108,1\n"]:
            self.assertEqual(self.read(text)[0], ("v", seconds))

    def test_digits_in_another_order_need_it_given(self):
        for text, order in [("310126", "dmy"), ("01312026", "mdy"), ("260131", "ymd")]:
            table = f"date,v\n{text},1\n"
            self.assertEqual(self.read(table, "--date-order", order), [("v", at())])
            self.assertEqual(self.read(table)[0], ("date", None))
            self.assertIn("--date-order", self.messages)

    def test_a_bad_part_spoils_only_its_row(self):
        rows = ["1,31,8", "2,30,8", "13,1,8", "1,31,25", "1,31,", "1,31,9", "1,31,10", "1,31,11"]
        text = "Year,Month,Day,Hour,v\n" + "".join(f"2026,{row},1\n" for row in rows)
        self.assertEqual(self.read(text, status=1), [("v", at(hour)) for hour in (8, 9, 10, 11)])
        for line, cause in enumerate(["such day", "such month", "such time", "is missing"], 3):
            self.assertRegex(self.messages, f":{line}:.*{cause}")

    def test_a_hobo_heading_gives_unit_and_sensor(self):
        rows = self.observe(self.save(HOBO))
        self.assertEqual(
            [(row["property"], row.get("unit"), row["value"]) for row in rows],
            [
                ("Temp", "°F", 40.5),
                ("RH", "%", 80),
                ("Abs Pres", "inHg", 29.9),
                ("Stopped", None, "Logged"),
            ],
        )
        self.assertEqual((rows[0]["sensor"], rows[0]["time"]), ("2045", at(22, 30)))
