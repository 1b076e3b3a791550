"""A wiki saves one page again and again: memory and disk must stay level."""

import re
from pathlib import Path

from tests.cli.support import PREFIXES
from tests.durable.support import DurableTest

IN_FLIGHT = 100
MEBIBYTE = 1 << 20


def save(number):
    """Each revision has terms that no other has."""
    text = f"""{PREFIXES} DELETE WHERE {{ :page ?p ?o }} ;
        INSERT DATA {{ :page :revision :r{number} ; :title "Title {number}" ; :part _:b ;
                             :size {number}.5 ; :linksTo :other{number % 7} }}"""
    head = "POST /update HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/sparql-update"
    return f"{head}\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode()


class ChurnTest(DurableTest):
    rounds = 4000

    def test_memory_and_disk_stay_level(self):
        # With the usual interval, the disk takes longer than this test to reach its level.
        server = self.start("--checkpoint-every", "128K")
        server.put("titles", "SELECT * { ?page :title ?title }")
        connections = [self.enterContext(server.socket()) for _ in range(IN_FLIGHT)]
        levels = []
        for first in range(0, self.rounds, IN_FLIGHT):
            for number, connection in enumerate(connections, first):
                connection.sendall(save(number))
            for connection in connections:
                self.assertIn(b" 204 ", connection.recv(4096))
            if (first + IN_FLIGHT) % (self.rounds // 4) == 0:
                disk = sum(path.stat().st_size for path in (self.folder / "db").iterdir())
                levels.append((server.metric("resident_bytes"), disk, server.metric("terms")))
        self.assertEqual(server.metric("store_quads"), 5)
        self.assertLess(server.metric("checkpoint_bytes"), 8000)
        self.assertLess(levels[-1][2], 1000)
        self.assertLess(levels[-1][1], 10 * MEBIBYTE)
        # A sanitizer holds on to what is freed.
        if not re.search("lib[at]san", Path(f"/proc/{server.process.pid}/maps").read_text()):
            self.assertLess(levels[-1][0], levels[1][0] + 2 * MEBIBYTE)
