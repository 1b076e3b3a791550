"""State components give the events of a plain simulation."""

import random
from statistics import mean

from tests.small.tuples import BASE, LanguageCase

CONGESTION = """
SMC TrafficCongestion: {A=InductiveLoop.agg[30s,avg] ; B=Car.agg[1m,avg] ; C=local.local.local}
[(A.value1>2.5) && (B.value1<7) && (A.location==B.location) | value1=B.value1
 ¢ (B.value1>15) && (C.location==B.location) | value1=B.value1]
"""
DECOMPOSED = """
SMC TrafficCongestion: {A=IL_High ; B=Car_Slow ; C=local.local.local ; D=Car_Slow.egress}
[A && B && (A.location==B.location) | value1=B.value1
 ;; D && (C.location==D.location) | value1=D.value1]
SMC IL_High: {A=InductiveLoop.agg[30s,avg] ; B=local.local.local}
[(A.value1>2.5) ¢ (A.value1<=1.5) && (B.location==A.location)]
SMC Car_Slow: {A=Car.agg[1m,avg] ; B=local.local.local}
[(A.value1<7) | value1=A.value1 ¢ (A.value1>15) && (B.location==A.location) | value1=A.value1]
"""
NEAR = """
SMC TrafficCongestionNear: {A=TrafficCongestion ; B=User.local.local}
[abs(A.location - B.location) <= 2 | value1=A.value1 ¢ (true)]
"""
ROADS, END = (1, 4, 7), 1200


def traffic():
    """Roads jam and clear at their own pace. No two readings share an instant."""
    chance = random.Random(2)
    loops, cars = [], []
    for start in range(0, END, 10):
        for index, road in enumerate(ROADS):
            jammed = start // (110 + 40 * index) % 2
            for stream, time, value in [
                (loops, start + index, chance.randint(2, 5) if jammed else chance.randint(0, 2)),
                (
                    cars,
                    start + 3 + index,
                    chance.randint(0, 9) if jammed else chance.randint(12, 30),
                ),
            ]:
                stream.append({"timed": time, "location": road, "value1": value})
    users = [{"timed": t, "location": chance.randint(0, 9)} for t in range(8, END - 10, 20)]
    return loops, cars, users


LOOPS, CARS, USERS = traffic()


def average(stream, road, now, span):
    held = [r["value1"] for r in stream if r["location"] == road and now - span < r["timed"] <= now]
    return mean(held) if held else float("nan")


def simulate(decomposed):
    """Events of TrafficCongestion, as rows with their time."""
    events = []
    for road in ROADS:
        is_high, slow, is_active = False, None, False
        for now in range(CARS[-1]["timed"] + 1):
            load, speed = average(LOOPS, road, now, 30), average(CARS, road, now, 60)
            is_high = load > 2.5 or (is_high and not load <= 1.5)
            slow = None if speed > 15 else speed if slow is None and speed < 7 else slow
            enters = is_high and slow is not None if decomposed else load > 2.5 and speed < 7
            if (speed > 15) if is_active else enters:
                is_active = not is_active
                value = slow if decomposed and is_active else speed
                kind = "ingress" if is_active else "egress"
                events.append({"timed": now, "class": kind, "location": road, "value1": value})
    return events


def timed_rows(reports):
    return [row | {"timed": time} for time, rows in reports for row in rows]


class ComponentTest(LanguageCase):
    extension = ".smc"

    def test_congestion(self):
        for decomposed, text in enumerate([CONGESTION, DECOMPOSED]):
            with self.subTest(decomposed=decomposed):
                found = self.run_text(text, InductiveLoop=LOOPS, Car=CARS)["TrafficCongestion"]
                self.assertGreater(len(found), 15)
                self.assert_rows(timed_rows(found), simulate(decomposed))
                self.assertEqual(self.warnings, "")

    def test_congestion_near_from_another_file(self):
        other = self.save("near.smc", NEAR + CONGESTION)
        found = self.run_text(CONGESTION, "-q", other, InductiveLoop=LOOPS, Car=CARS, User=USERS)
        self.assert_rows(timed_rows(found["TrafficCongestion"]), simulate(False))
        expected, jams, user = [], {}, None
        for event in sorted(simulate(False) + USERS, key=lambda row: row["timed"]):
            road = event["location"]
            if "class" not in event:
                user, fresh = road, jams
            elif event["class"] == "ingress":
                jams[road] = event["value1"]
                fresh = {road: jams[road]}
            else:
                del jams[road]
                fresh = {}
            expected += [
                {"timed": event["timed"], "class": "atomic", "location": road, "value1": value}
                for jam, value in fresh.items()
                if user is not None and abs(jam - user) <= 2
            ]
        self.assert_rows(timed_rows(found["TrafficCongestionNear"]), expected)

    def test_subscriptions_by_topic_and_region(self):
        text = """SUBSCRIBE TrafficCongestion IN [2..7)
                  SUBSCRIBE Car IN {location => (1, 7), value1 => [28..30]}"""
        near = self.save("near.smc", text)
        found = self.run_text(CONGESTION, "-q", near, InductiveLoop=LOOPS, Car=CARS)
        self.assert_rows(
            timed_rows(found["TrafficCongestion.subscription"]),
            [event for event in simulate(False) if event["location"] == 4],
        )
        self.assert_rows(
            timed_rows(found["Car.subscription.2"]),
            [car for car in CARS if car["location"] != 4 and car["value1"] >= 28],
        )

    def test_alternatives_and_the_own_ingress(self):
        text = """SMC Alarm.fire: {H=Heat; S=Smoke; C=local}
                  [H.v > 50 || S.v > 1 ;; H.v < 20 && H.location == C.location | since = C.time]"""
        heat = [
            {"timed": t, "location": at, "v": v}
            for t, at, v in [(0, "a", 60), (1, "a", 70), (3, "a", 10), (4, "c", 10)]
        ]
        found = self.run_text(text, Heat=heat, Smoke=[{"timed": 2, "location": "b", "v": 2}])
        self.assertEqual(
            [(r["timed"], r["class"], r["location"]) for r in timed_rows(found["Alarm.fire"])],
            [(0, "ingress", "a"), (2, "ingress", "b"), (3, "egress", "a")],
        )
        self.assertEqual(found["Alarm.fire"][-1][1][0]["since"], 0)

    def test_events_with_no_time(self):
        events = f"PREFIX : <{BASE}> :a {{ [] :location 1; :v 5 }} :b {{ [] :location 1; :v 0 }}"
        found = self.run_text("SMC X: {A=S} [A.v > 1 ;; A.v < 1]", S=self.save("s.trig", events))
        self.assertEqual([row["class"] for row in timed_rows(found["X"])], ["ingress", "egress"])

    def test_a_misspelt_selector_draws_a_warning(self):
        self.run_text(
            "SMC F: {A=D.ingres} [A.v > 9 ;; true]", D=[{"timed": 0, "location": 1, "v": 1}]
        )
        self.assertRegex(self.warnings, "1:13: .*minor name; did you mean 'ingress'")

    def test_refusals(self):
        self.assert_refusals(
            [
                ("SMC X: {A=Car.^aggg[1m,avg]} [A ;; true]", "did you mean 'agg'?"),
                ("SMC X: {A=Car.agg[1m,^avgg]} [A ;; true]", "did you mean 'avg'?"),
                ("SMC X: {A=Car} [^B.v > 1 ;; true]", "no data element 'B'"),
                ("SMC X: {A=Car} [A.v > 1^]", "';;'"),
                ("SMC X: {A=Car; C=local} [^C.v > 1 ;; true]", "only the exit"),
                ("SMC X: {A=Car} [!^A ;; true]", "stands alone"),
                ("SMC X: {A=Car} [1 < A.v ^< 3 ;; true]", "do not chain"),
                ("SMC X: {A=Car} [A ;; true] SMC ^X: {A=Bus} [A ;; true]", "different component"),
                ("SMC X: {A=Car} [" + "(" * 5000, "depth of 100"),
                ("SMC X: {A=Car} [A.v" + "+1" * 5000 + " ;; true]", "depth of 100"),
            ]
        )
