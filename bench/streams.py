"""Generated streams: five-triple readings, one a millisecond, from sensors picked at random."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

PREFIXES = """\
PREFIX : <http://example.org/>
PREFIX sosa: <http://www.w3.org/ns/sosa/>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
"""
START = datetime(2026, 1, 1)
VALUES = 1000
ROOMS = 100


@dataclass(frozen=True)
class Stream:
    """A longer stream starts with the events of a shorter one."""

    events: int
    sensors: int = 1000
    paired: bool = False  # events 2k and 2k + 1 share a sensor that no other event has
    gap_days: int = 0  # a silence after the first half

    @property
    def name(self) -> str:
        return f"stream-{self.events}-{self.sensors}-{self.paired:d}-{self.gap_days}.trig"

    def readings(self) -> Iterator[tuple[int, int]]:
        """The sensor and the value of each event."""
        draw = random.Random(1).random
        for n in range(self.events):
            sensor = int(draw() * self.sensors)
            yield n // 2 if self.paired else sensor, int(draw() * VALUES)

    def trig(self) -> Iterator[str]:
        yield PREFIXES
        second = ""
        for n, (sensor, value) in enumerate(self.readings()):
            if n % 1000 == 0:
                days = self.gap_days if n >= self.events // 2 else 0
                second = (START + timedelta(days=days, seconds=n // 1000)).isoformat()
            yield (
                f":event{n} {{\n"
                f"  :reading{n} a sosa:Observation ;\n"
                f"    sosa:madeBySensor :sensor{sensor} ;\n"
                f"    sosa:observedProperty {':humidity' if n % 2 else ':temperature'} ;\n"
                f"    sosa:hasSimpleResult {value} ;\n"
                f'    sosa:resultTime "{second}.{n % 1000:03}Z"^^xsd:dateTime .\n'
                "}\n"
            )


def rooms(sensors: int) -> Iterator[str]:
    """Static data: where each sensor is."""
    yield PREFIXES
    for sensor in range(sensors):
        yield f":sensor{sensor} a sosa:Sensor ; :room :room{sensor % ROOMS} .\n"
