"""Real instruments' files give the values and times that Python's own readers give."""

import csv
import re
from collections import Counter
from datetime import UTC, datetime

from tests.loggers.support import LoggerTest
from tests.support import shared

FIELDS = ("sensor", "time", "property", "value", "unit", "position")


def number_or_text(text):
    return float(text) if re.fullmatch(r"[-+]?[\d.]+([eE][-+]?\d+)?", text) else text


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def toa5(path):
    station, names, units, _, *rows = csv.reader(path.read_text().splitlines())
    for row in rows:
        for name, unit, text in list(zip(names, units, row, strict=True))[2:]:
            value = number_or_text(text.strip())
            if value not in ("NAN", "", 7999, -7999):
                yield station[1], utc(row[0]), name, value, unit or None, None


def tra(path):
    lines = [line.split(";") for line in path.read_text().splitlines()]
    keys = {line[0]: line[-1] for line in lines}
    parts = ["Date.Year", "Date.Month", "Date.Day", "Time.Hour", "Time.Minute", "Time.Second"]
    time = datetime(*(int(keys[part]) for part in parts), tzinfo=UTC)
    sensor = f"{keys['InstrumentSerial']}-{keys['ChannelNumber']}"
    for _, position, *values in (line for line in lines if line[0].isdigit()):
        for name, text in zip(["temperature", "log_ratio", "loss"], values, strict=False):
            if float(text) != -273.15:
                unit = "°C" if name == "temperature" else None
                yield sensor, time, name, float(text), unit, float(position)


def ddf(path):
    lines = [line.split("\t") for line in path.read_text(encoding="latin-1").splitlines()]
    keys = dict(lines[:25])
    time = utc(f"{keys['date'].replace('/', '-')} {keys['time']}")
    for line in lines[26:]:
        position, *values = (float(text.replace(",", ".")) for text in line)
        for name, value in zip(lines[25][1:], values, strict=True):
            unit = "°C" if name.endswith("(°C)") else None
            yield f"{lines[0][1]}-1", time, name.removesuffix(" (°C)"), value, unit, position


def citybench(path):
    lines = path.read_text().splitlines()
    if "|" in lines[0]:
        for line in lines:
            for index, text in enumerate(re.split("[|,]", line), 1):
                yield path.stem, None, f"column{index}", number_or_text(text), None, None
        return
    for row in csv.DictReader(lines):
        times = [
            row.pop(name)
            for name in list(row)
            if re.search("^timestamp|time$", name, re.I) and not name.endswith("MeasuredTime")
        ]
        for name, text in row.items():
            if name != "_id" and text:
                yield path.stem, utc(times[0]), name, number_or_text(text), None, None


class RealFiles(LoggerTest):
    def compare(self, folder, pattern, reader, events=None):
        paths = sorted(shared(folder).glob(pattern))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                found = Counter(tuple(map(row.get, FIELDS)) for row in self.observe(path))
                expected = Counter(reader(path))
                self.assertEqual(list(found - expected)[:3], [])
                self.assertEqual(list(expected - found)[:3], [])
                if events:
                    self.assertEqual(self.events, events)

    def test_toa5(self):
        self.compare("data/loggers", "*.dat", toa5)

    def test_tra(self):
        self.compare("data/loggers", "*.tra", tra, events=1)

    def test_ddf(self):
        self.compare("data/loggers", "*.ddf", ddf, events=1)

    def test_citybench(self):
        self.compare("data/citybench/streams", "*.stream", citybench)
