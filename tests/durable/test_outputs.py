"""With a database, an output loses nothing in a crash, however much one input causes."""

import json
import random
import re
import shutil
import time

from tests.server.support import added, url, wait_for
from tests.server.test_connectors import ConnectorTest

BURST = 12_000  # more than is kept for other subscribers
OUTPUTS = ["--db", "db", "--send", "hot=hot.jsonl", "--send", "weir:input=input.jsonl"]


def burst(first, count):
    rows = (f"{1_700_000_000 + n},{100 + n}\n" for n in range(first, first + count))
    return "time,v\n" + "".join(rows)


class Outputs(ConnectorTest):
    def notes(self, name, last):
        """Waits for that sequence number. Repeats and a torn line are left out."""
        path, notes = self.folder / name, {}
        whole_line = re.compile(rf'"sequence":{last},.*]}}}}}}}}\n')
        wait_for(lambda: path.exists() and whole_line.search(path.read_text()[-4000:]))
        for line in path.read_text().splitlines():
            if line.endswith("]}}}}"):
                note = json.loads(line)["notification"]
                self.assertEqual(notes.setdefault((note["spuid"], note["sequence"]), note), note)
        self.assertEqual([sequence for _, sequence in notes], list(range(1, last + 1)))
        return list(notes.values())

    def check(self, server, count):
        values = [str(100 + n) for n in range(count)]
        self.assertEqual([added(note)[0][0] for note in self.notes("hot.jsonl", count)], values)
        events = self.notes("input.jsonl", count)
        results = [row[2] for note in events for row in added(note) if "Simple" in row[1]]
        self.assertEqual(results, values)
        self.assertNotIn("output_not_resumed", server.log())

    def test_a_burst_that_reached_no_spool_is_recovered(self):
        server = self.connect(*OUTPUTS)
        server.succeed("POST", "/streams", burst(0, 1))
        self.check(server, 1)
        self.end(server)
        shutil.copytree(self.folder / "spool", self.folder / "earlier")
        server = self.connect(*OUTPUTS, "--checkpoint-every", "1G")
        server.succeed("POST", "/streams", burst(1, BURST))
        self.end(server, kill=True)
        shutil.rmtree(self.folder / "spool")
        (self.folder / "earlier").rename(self.folder / "spool")
        for name in ("hot.jsonl", "input.jsonl"):
            path = self.folder / name
            path.write_text(path.read_text().partition("\n")[0] + '\n{"torn')
        self.check(self.connect(*OUTPUTS), 1 + BURST)

    def test_kills_among_checkpoints_lose_nothing(self):
        chance, size, rounds = random.Random(1), 500, 6
        for number in range(rounds + 1):
            server = self.connect(*OUTPUTS, "--checkpoint-every", "1")
            if number:
                text = burst((number - 1) * size, size)
                server.succeed("POST", url("/streams", id=number - 1), text)
            else:
                server.metric("events_total")  # after the outputs have subscribed
            if number < rounds:
                sent = server.begin("POST", url("/streams", id=number), burst(number * size, size))
                time.sleep(chance.uniform(0, 0.03))
                self.end(server, kill=True)
                sent.close()
        self.check(server, rounds * size)

    def test_a_stream_that_is_no_longer_sent_starts_afresh(self):
        self.end(self.connect(*OUTPUTS))
        self.end(self.serve("--db", "db"))
        server = self.connect(*OUTPUTS)
        server.succeed("POST", "/streams", burst(0, 1))
        self.notes("input.jsonl", 1)
        self.assertEqual(server.log().count("output_not_resumed"), 1)
