"""The detectors beside plain models, on random streams that have equal readings, equal times,
several sensors in one event and late events; and their state, which must not grow."""

import random
import re
import statistics
from collections import Counter, defaultdict
from datetime import datetime
from itertools import combinations

from bench.measures.conditions import checked_run
from tests.cli.support import START, CliTest, stamp
from tests.library.support import events, with_set
from tests.w3c.manifest import text_of

HEAD = """PREFIX sosa: <http://www.w3.org/ns/sosa/>
PREFIX geo: <http://www.w3.org/2003/01/geo/wgs84_pos#>
"""
CLASSES = {"first": "http://example.org/C0", "then": "http://example.org/C1"}
METRES = 111.195  # in a thousandth of a degree of latitude


def stream(seed, count=400):
    """Events as (time, {sensor: value})."""
    chance, clock = random.Random(seed), 10
    for number in range(count):
        clock += chance.choice([0, 0, 1, 1, 2, 5])
        time = clock - (chance.randint(1, 3) if number and chance.random() < 0.1 else 0)
        sensors = chance.sample("abc", chance.choice([1, 1, 2]))
        yield time, {sensor: chance.randrange(4) for sensor in sensors}


def trig(given):
    for number, (time, values) in enumerate(given):
        yield f':e{number} prov:generatedAtTime "{stamp(time)}"^^xsd:dateTime .\n:e{number} {{\n'
        for sensor, v in values.items():
            yield f":r{number}{sensor} a :C{v} ; sosa:madeBySensor :{sensor} ;"
            yield f" sosa:hasSimpleResult {v} ; geo:lat 0.00{v} ; geo:long 0 .\n"
        yield "}\n"


def readings(given):
    return [(time, sensor, v) for time, values in given for sensor, v in values.items()]


def clocked(given):
    """Each event with the clock's time at its tick."""
    clock = 0
    for time, values in given:
        clock = max(clock, time)
        yield time, clock, values


def lasting(given, holds):
    """The changes of a condition that follows from whether it held and the values so far."""
    last, held, seen = defaultdict(int), defaultdict(bool), defaultdict(list)
    for time, sensor, v in readings(given):
        if time >= last[sensor]:
            last[sensor] = time
            seen[sensor].append(v)
            before, held[sensor] = held[sensor], holds(held[sensor], seen[sensor])
            if before != held[sensor]:
                yield "Egress" if before else "Ingress", sensor, time


def outliers(given):
    history = []
    for time, clock, values in clocked(given):
        for sensor, v in values.items():
            old = [x for t, s, x in history if s == sensor and t > clock - 20]
            if len(old) >= 3 and abs(v - statistics.mean(old)) > 1.23 * statistics.stdev(old):
                yield "Atomic", sensor, time
        history += [(clock, *reading) for reading in values.items()]


def sequences(given):
    seen = [(t, clock, s, v) for t, clock, values in clocked(given) for s, v in values.items()]
    for a, a_clock, sensor, _ in (each for each in seen if each[3] == 0):
        for b, b_clock, other, v in seen:
            if (other, v) == (sensor, 1) and a < b and max(a_clock, b_clock) < a + 8:
                yield "Atomic", sensor, b


def absences(given):
    seen = [(t, clock, s, v) for t, clock, values in clocked(given) for s, v in values.items()]
    end = seen[-1][1]
    for a, _, sensor, _ in (each for each in seen if each[3] == 0 and each[0] + 8 <= end):
        if not any((s, v) == (sensor, 1) and a <= b and clock < a + 8 for b, clock, s, v in seen):
            yield "Atomic", sensor, a + 8


def silences(given):
    due = {}
    for time, clock, values in clocked(given):
        for sensor, limit in due.items():
            if limit and (limit < clock or (limit == clock and sensor not in values)):
                due[sensor] = None
                yield "Ingress", sensor, limit
        for sensor in values:
            if due.get(sensor, 0) is None:
                yield "Egress", sensor, clock
            due[sensor] = max(due.get(sensor) or 0, time + 6)


def meetings(given):
    last, where, near = defaultdict(int), {}, set()
    for time, values in given:
        for sensor in (sensor for sensor in values if time >= last[sensor]):
            last[sensor], where[sensor] = time, values[sensor]
        for pair in combinations(sorted(where), 2):
            is_near = abs(where[pair[0]] - where[pair[1]]) <= (2 if pair in near else 1)
            if is_near != (pair in near):
                near ^= {pair}
                yield "Ingress" if is_near else "Egress", "".join(pair), time


def changes(holds):
    return lambda given: lasting(given, holds)


MODELS = [
    (with_set("threshold", limit=2, hysteresis=2), changes(lambda h, v: v[-1] > (0 if h else 2))),
    (with_set("threshold", limit=1, below="true"), changes(lambda _, v: v[-1] < 1)),
    (with_set("trend", steps=2), changes(lambda _, v: len(v) > 2 and v[-3] < v[-2] < v[-1])),
    (with_set("trend", steps=1, falling="true"), changes(lambda _, v: v[-2:-1] > v[-1:])),
    (with_set("stuck", count=3), changes(lambda _, v: v[-3:] == v[-1:] * 3)),
    (with_set("geofence", hysteresis=METRES), changes(lambda h, v: v[-1] <= (2 if h else 1))),
    (with_set("outlier", period="20s", least=3, deviations=1.23), outliers),
    (with_set("sequence", within="8s", **CLASSES), sequences),
    (with_set("absence", within="8s", **CLASSES), absences),
    (with_set("silence", period="6s"), silences),
    (with_set("proximity", distance=120, hysteresis=METRES, period="1h"), meetings),
]


def detections(output):
    for _, triples in events(output):
        facts = {re.split("[:#]", p[:-1])[-1]: text_of(value) for _, p, value in triples}
        about = "".join(sorted(facts[key][-1] for key in ("about", "with") if key in facts))
        seconds = (datetime.fromisoformat(facts["at"]) - START).total_seconds()
        yield facts["type"].removeprefix("urn:weir:"), about, int(seconds)


class Models(CliTest):
    def run_on(self, given, *arguments):
        fence = "[] a <urn:weir:Geofence> ; geo:lat 0 ; geo:long 0 ; <urn:weir:radius> 120 ."
        data = self.file("fence.ttl", HEAD + fence)
        path = self.file("in.trig", HEAD + "".join(trig(given)))
        return self.weir("run", "--format=nquads", "--data", data, *arguments, path)

    def test_each_detector_agrees_with_its_model(self):
        for seed in range(3):
            given = list(stream(seed))
            for arguments, model in MODELS:
                with self.subTest(arguments[1], seed=seed):
                    expected = Counter(model(given))
                    found = Counter(detections(self.run_on(given, *arguments).stdout))
                    self.assertTrue(expected)
                    self.assertEqual((found - expected, expected - found), ({}, {}))

    def test_all_of_them_run_side_by_side(self):
        given = list(stream(7))
        output = self.run_on(given, *(word for arguments, _ in MODELS for word in arguments)).stdout
        expected = Counter(each for _, model in MODELS for each in model(given))
        self.assertEqual(Counter(detections(output)), expected)

    def test_duplicates_are_dropped(self):
        given, passed, expected = list(stream(1)), {}, []
        for number, (_, clock, values) in enumerate(clocked(given)):
            if new := [each for each in values.items() if passed.get(each, -9) <= clock - 9]:
                passed |= dict.fromkeys(new, clock)
                expected.append(f"<http://example.org/e{number}>")
        output = self.run_on(given, *with_set("deduplicate", period="9s", any_time="true")).stdout
        self.assertEqual([name for name, _ in events(output)], expected)

    def test_state_does_not_grow(self):
        others = [
            with_set("deduplicate"),
            with_set("heading"),
            with_set("pattern", pattern="9 9"),
            with_set("compose", left="weir:input", right="weir:input"),
            with_set("proximity", distance=120, period="10s"),
        ]
        sets = [*others, *(arguments for arguments, _ in MODELS[:-1])]
        arguments = [word for each in sets for word in each]
        later = ["--until", stamp(10**6), "--format=count", "--stats", "--dump=store.nq"]
        sizes = []
        for count in (300, 3000):
            stats = self.run_on(stream(0, count), *arguments, *later).stderr
            self.assertRegex(stats, r"window rows +0\n")
            sizes.append((self.folder / "store.nq").stat().st_size)
        self.assertLess(sizes[1], sizes[0] * 1.3)

    def test_congestion_agrees_with_its_model(self):
        _, counts = checked_run(60_000)
        self.assertEqual(set(counts), {"Ingress", "Egress", "Atomic"})
