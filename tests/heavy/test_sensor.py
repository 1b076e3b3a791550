"""Generated C on a simulated ATmega128, where an int has 16 bits, feeding real servers."""

import random
import re
from decimal import Decimal

from tests.placement.sensor import SensorTest
from tests.placement.support import Event
from tests.support import ROOT

HOSPITAL = ROOT / "examples/hospital"


class Atmega128(SensorTest):
    def test_the_hospital_from_the_sensor_to_the_desk(self):
        self.start("ward", "desk")
        text = (HOSPITAL / "catalogue.ttl").read_text()
        for name, port in (("ward", 8001), ("desk", 8002)):
            text = text.replace(f"http://127.0.0.1:{port}", self.address(name))
        self.write("catalogue.ttl", text)
        chance, sensed, positions = random.Random(1), [], []
        for second in range(120):
            beat = chance.choice([60, 61, 159, 160, chance.randint(0, 250)])
            values = {"Pat_ID": 7, "Heartbeat": beat, "Temperature": Decimal(300 + second) / 10}
            values["Temperature"] = values["Temperature"].quantize(Decimal("0.1"))
            sensed.append(Event(1001 * second + 1, "sensor1", "PAT_SENSOR_1", values))
            seen = {"Pat_ID": chance.choice([7, 8, 9]), "Antenna_ID": chance.randrange(20)}
            positions.append(Event(1001 * second + 500, "ward", "POSITION", seen))
        name = self.query("alerts.aql", (HOSPITAL / "alerts.aql").read_text())
        part, printed = self.compare_through_sensor([name], sensed, positions, self.run_on_avr)
        self.assertEqual((part["node"], part["label"]), ("sensor1", "filter of PAT_SENSOR_1"))
        beats = [event.values["Heartbeat"] for event in sensed]
        passed = list(map(int, re.findall(r"Heartbeat> (\d+)", printed)))
        self.assertEqual(passed, [beat for beat in beats if beat <= 60 or beat >= 160])

    def test_its_numbers_are_those_of_weir(self):
        self.check_numbers(self.run_on_avr)
