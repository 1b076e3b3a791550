"""Road traffic of the size that SPS was evaluated on, and a plain calculation of its conditions.

Sixty roads join a grid of six by six junctions. Each second every road's loop reports its
occupancy, some cars pass, and a few of the 500 users report that they are on their next road.
"""

import random
from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

SIDE = 6
ROADS = [
    (junction, junction + step)
    for junction in range(SIDE * SIDE)
    for step in (1, SIDE)
    if junction + step < SIDE * SIDE and (step == SIDE or (junction + 1) % SIDE)
]
NEXT = [[j for j, other in enumerate(ROADS) if set(road) & set(other)] for road in ROADS]
USERS = 500
START = datetime(2026, 1, 1, tzinfo=UTC)
PREFIXES = """PREFIX : <http://example.org/>
PREFIX mob: <urn:weir:mobility:>
PREFIX prov: <http://www.w3.org/ns/prov#>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
"""


class Reading(NamedTuple):
    second: int
    kind: str  # "occupancy", "speed" or "user"
    road: int
    value: int


# The second, the class of the detection, the road, and the user or -1.
Detection = tuple[int, str, int, int]


def readings(count: int) -> Iterator[Reading]:
    def endless() -> Iterator[Reading]:
        chance = random.Random(1)
        draw = chance.random
        where = [chance.randrange(len(ROADS)) for _ in range(USERS)]
        yield from (Reading(0, "user", road, user) for user, road in enumerate(where))
        jammed = [False] * len(ROADS)
        second = 0
        while True:
            for road, was_jammed in enumerate(jammed):
                is_jammed = jammed[road] = was_jammed != (draw() < (0.003 if was_jammed else 3e-4))
                yield Reading(second, "occupancy", road, int(draw() * (8 if is_jammed else 4)))
                if draw() < 0.19:
                    yield Reading(
                        second, "speed", road, 1 + int(draw() * (10 if is_jammed else 50))
                    )
            for user in chance.sample(range(USERS), 5):
                where[user] = chance.choice(NEXT[where[user]])
                yield Reading(second, "user", where[user], user)
            second += 1

    return (reading for _, reading in zip(range(count), endless(), strict=False))


def network() -> Iterator[str]:
    yield PREFIXES
    for road, (one, other) in enumerate(ROADS):
        yield f":road{road} mob:junction :j{one} , :j{other} .\n"


def trig(count: int) -> Iterator[str]:
    yield PREFIXES
    stamped, stamp = -1, ""
    for second, kind, road, value in readings(count):
        if second != stamped:
            stamped, stamp = second, f"{START + timedelta(seconds=second):%Y-%m-%dT%H:%M:%SZ}"
        yield (
            f':e prov:generatedAtTime "{stamp}"^^xsd:dateTime .\n'
            f":e {{ [] mob:road :road{road} ; mob:{kind} {':user' * (kind == 'user')}{value} }}\n"
        )


class Means:
    """Each road's sum and count over the last so many seconds."""

    def __init__(self, seconds: int) -> None:
        self.seconds = seconds
        self.held: deque[Reading] = deque()
        self.sums = [0] * len(ROADS)
        self.counts = [0] * len(ROADS)

    def add(self, reading: Reading) -> None:
        self.held.append(reading)
        self.sums[reading.road] += reading.value
        self.counts[reading.road] += 1

    def expire(self, now: int) -> None:
        while self.held and self.held[0].second <= now - self.seconds:
            old = self.held.popleft()
            self.sums[old.road] -= old.value
            self.counts[old.road] -= 1

    def excess(self, road: int, limit: float) -> float:
        """Has the sign of the mean less the limit, and is 0 if there is no mean."""
        return self.sums[road] - limit * self.counts[road]


def detections(count: int) -> Iterator[Detection]:
    """What the sets congestion and congestion-near report with their default values."""
    near = [{far for via in NEXT[road] for far in NEXT[via]} for road in range(len(ROADS))]
    occupancy, speed = Means(30), Means(60)
    congested: set[int] = set()
    where: dict[int, int] = {}
    now = -1
    for reading in readings(count):
        second, kind, road, value = reading
        changed = range(len(ROADS)) if second != now else [road]
        now = second
        occupancy.expire(now)
        speed.expire(now)
        if kind != "user":
            (speed if kind == "speed" else occupancy).add(reading)
        for each in changed:
            if each in congested:
                if speed.excess(each, 15) > 0:
                    congested.remove(each)
                    yield now, "Egress", each, -1
            elif occupancy.excess(each, 2.5) > 0 > speed.excess(each, 7):
                congested.add(each)
                yield now, "Ingress", each, -1
                yield from ((now, "Atomic", each, u) for u, at in where.items() if each in near[at])
        if kind == "user":
            before = near[where[value]] if value in where else set()
            where[value] = road
            yield from ((now, "Atomic", each, value) for each in (near[road] - before) & congested)
