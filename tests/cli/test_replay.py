"""weir replay."""

import re
import time
from datetime import UTC, datetime

from tests.cli.support import EX, CliTest, counting, event, read_until

QUERY = """SELECT ?e ?s ?v (weir:meta(?e, :from) AS ?from) { STREAM :in { GRAPH ?e { ?s :v ?v } } }
ORDER BY ?v"""


class Replay(CliTest):
    def test_the_events_are_the_same(self):
        events = event(1, r':a :v "x\n"@en , 1.50') + ":e1 :from :here .\n" + event(2, ":b :v 2")
        direct = self.query(QUERY, ":e1 :from :there .\n" + events).stdout
        replayed = self.weir("replay", "--speed", "1e6", "in.trig").stdout
        self.assertIn(f"{EX}there", replayed)
        self.assertEqual(self.weir("run", "--query", "q.rq", stdin=replayed).stdout, direct)

    def test_it_is_never_ahead_of_the_pace(self):
        start = time.monotonic()
        self.weir("replay", "--speed", "10", self.file("in.trig", counting(4)))
        self.assertGreaterEqual(time.monotonic() - start, 0.3)

    def test_an_event_is_written_before_the_wait_for_the_next(self):
        stream = self.file("in.trig", event(0, ":a :v 0") + event(10**9, ":a :v 1"))
        process = self.start("replay", stream)
        self.assertIn(f"<{EX}e0> {{", read_until(process.stdout.fileno(), b"}\n"))
        self.assertIsNone(process.poll())

    def test_now_gives_the_times_of_playing(self):
        before = datetime.now(UTC).replace(microsecond=0)
        done = self.weir("replay", "--now", "--speed", "100", self.file("in.trig", counting(2)))
        first, second = map(datetime.fromisoformat, re.findall(r'Time> "(.*?)"', done.stdout))
        self.assertTrue(before <= first <= datetime.now(UTC))
        self.assertEqual((second - first).total_seconds(), 0.01)

    def test_bad_events_and_speeds(self):
        stream = self.file("in.trig", ":bad { nope:a :v 1 }\n" + counting(1))
        done = self.weir("replay", stream, status=1)
        self.assertEqual((done.stdout.count("{"), done.stderr[:12]), (1, "in.trig:4:8:"))
        for speed in ("0", "-1", "fast", "nan", ""):
            self.assertIn("above 0", self.weir("replay", "--speed", speed, stream, status=2).stderr)

    def test_a_stream_with_no_times(self):
        done = self.weir("replay", self.file("in.trig", ":e { :a :v 1 }"))
        self.assertIn("--time-property", done.stderr)
