"""The soak, for too short a time to judge a level: it must work when it is needed."""

from tests.heavy.soak import ALLOWED, PERIODS, Soak, growth
from tests.server.support import ServerTest


class ShortSoak(ServerTest):
    def test_it_runs_and_tells_growth(self):
        soak = Soak(self.folder, seed=1)
        try:
            periods = list(soak.run(seconds=2, rate=600))
        finally:
            soak.stop()
        self.assertEqual([list(period) for period in periods], [list(ALLOWED)] * PERIODS)
        leaking = [{**periods[0], "descriptors": number} for number in range(PERIODS)]
        self.assertEqual(list(growth(leaking)), ["descriptors grew from 7.0 to 12.0"])
