"""The traffic simulation on eight servers."""

import unittest

from bench.measures.placement import simulate


class Traffic(unittest.TestCase):
    def test_99_of_100_events_never_leave_their_node(self):
        taken, sent, rows = simulate(25_000)
        self.assertEqual(taken, 25_000)
        self.assertGreater(min(rows["Congestion"], rows["near"], sent), 0)
        self.assertLess(sent, taken / 100)
