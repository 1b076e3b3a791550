"""Generated C on this machine, under the sanitizer of undefined behaviour."""

from decimal import Decimal

from tests.placement.sensor import CATALOGUE, QUERIES, SensorTest
from tests.placement.support import Event


class GeneratedC(SensorTest):
    def test_its_numbers_are_those_of_weir(self):
        self.check_numbers(self.run_on_host)

    def test_it_refuses_a_reading_that_is_out_of_range_or_late(self):
        self.catalogue(CATALOGUE + ":hub a place:Node .")
        part = self.plan(self.query("q.aql", QUERIES[3]))["parts"][0]
        good = {"k": 0, "v": 1, "t": Decimal("1.00"), "big": 0}
        events = [(4000, good), (4001, {**good, "k": 3}), (3999, good), (4000, good)]
        sensed = [Event(millis, "mote", "S", values) for millis, values in events]
        self.assertEqual(self.sense(part, sensed, 4001, self.run_on_host), "!!")
