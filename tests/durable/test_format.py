"""A database of format 1 must keep opening.

format-1.weir.gz holds the first 30 messages of the load in a checkpoint, and the next 10 in the
log, with an archive and an update. format-1-packed.weir.gz holds a record that is packed with LZ4
in each. They are never made again; a later format gets its own.
"""

import gzip
from pathlib import Path

from tests.durable.support import DurableTest, message
from tests.server.support import IN, rows, url

FIXTURE = Path(__file__).with_name("format-1.weir.gz")
STORED = 40


def results(server, statement):
    return rows(server.get(url("/queries/load/results", statement=statement)).json)


class FormatTest(DurableTest):
    def test_format_1_carries_on(self):
        (self.folder / "old.weir").write_bytes(gzip.decompress(FIXTURE.read_bytes()))
        self.command("restore", "--db", "db", "old.weir")
        server = self.start("--lateness", "3s")
        unbroken = self.start(*self.load_options(), db=None)
        publishers = server.publisher(IN), unbroken.publisher(IN)
        for number in range(STORED + 3):
            own, _ = (publisher.ask(message(1, number))["ack"] for publisher in publishers)
            self.assertEqual(own["duplicate"], number < STORED)
        for statement in ("sums", "counts"):
            self.assertEqual(results(server, statement), results(unbroken, statement))
        self.assertEqual(
            [row[:2] for row in results(server, "latest")],
            [row[:2] for row in results(unbroken, "latest")],
        )
        self.assertEqual(server.select("SELECT ?o { GRAPH :g { ?s :says ?o } }"), [("héllo",)])
        archived = server.select("SELECT ?e { STREAM :in [ALL] { GRAPH ?e { ?s :v ?v } } }")
        self.assertEqual(len(archived), unbroken.metric("events_total"))

    def test_packed_records_of_format_1(self):
        packed = FIXTURE.with_name("format-1-packed.weir.gz")
        (self.folder / "old.weir").write_bytes(gzip.decompress(packed.read_bytes()))
        self.command("restore", "--db", "db", "old.weir")
        for place in ("checkpoint", "log"):
            self.assertEqual(self.ask(f"SELECT ?o {{ :{place} :says ?o }}"), ["packed " * 5000])
