"""The console's flows, in a browser."""

import subprocess

from tests.heavy.browser import run_flows
from tests.server.support import ServerTest
from tests.support import ROOT, weir

EXAMPLE = ROOT / "examples/building"


class Console(ServerTest):
    def test_flows(self):
        tokens = self.folder / "tokens"
        token = weir("token", "--tokens", tokens, "--rights", "admin", "tester").stdout.strip()
        server = self.serve(
            *("--lineage", "--tokens", tokens, "--data", EXAMPLE / "rooms.ttl"),
            *("--rules", EXAMPLE / "alarms.ru", "--query", EXAMPLE / "temperatures.rq"),
        )
        readings = subprocess.check_output(["awk", "-f", EXAMPLE / "readings.awk"], text=True)
        run_flows("console.cjs", weir=server.url, token=token, readings=readings)

    def test_sources_and_small_languages(self):
        server = self.serve("--base", "http://example.org/")
        self.write("bus.ttl", "PREFIX : <http://example.org/> :b1 a :Bus ; :delay 3 .")
        weir("registry", "token", "--announce-to", self.folder / "readers", "ann")
        self.serve("--registry", server.url, "--data", "bus.ttl", "--announce-title", "City buses")
        self.serve("--registry", server.url, "--data", "bus.ttl", "--announce-to", "readers")
        run_flows("console_languages.cjs", weir=server.url)

    def test_parts(self):
        run_flows("console_parts.cjs", weir=self.serve().url)
