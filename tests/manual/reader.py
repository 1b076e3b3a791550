"""Types a page's commands as its reader would, with loopback standing in for every address."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections import defaultdict
from http.server import ThreadingHTTPServer
from pathlib import Path

from tests.cli.support import PATIENCE
from tests.loopback import reserve_port, serving
from tests.server.support import wait_for
from tests.server.test_wiki import StandIn, depths
from tests.support import BUILD, ROOT, WEIR

HERE = Path(__file__).parent
EXPORT = b"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="urn:wiki:">
<rdf:Description rdf:about="urn:wiki:Pond"><depth>2</depth></rdf:Description></rdf:RDF>"""
# Variables and the working folder last from one block to the next.
SHELL = """set -aeuo pipefail; source "$MANUAL_STATE/shell"
trap '{ export -p; printf "cd %q" "$PWD"; } >"$MANUAL_STATE/shell"' EXIT
"""


class Outside(StandIn):
    """A wiki and a webhook. As the proxy for all other hosts, it refuses and remembers them."""

    def parse_request(self):
        if super().parse_request() and self.path.startswith("/"):
            return True
        self.server.strays.append(self.requestline)
        self.send_error(502)
        return False

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()


class Reader(contextlib.ExitStack):
    def __init__(self):
        super().__init__()
        self.state = Path(self.enter_context(tempfile.TemporaryDirectory()))
        (self.state / "shell").touch()
        self.ports = defaultdict(reserve_port)  # by the port that the page names
        self.make_folder()
        self.start_outside()
        proxy = f"http://127.0.0.1:{self.outside.server_port}"
        self.environment = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        self.environment |= {
            "PATH": f"{HERE / 'bin'}:{os.environ['PATH']}",
            "MANUAL_WEIR": str(WEIR),
            "MANUAL_ROOT": str(ROOT),
            "MANUAL_STATE": str(self.state),
            "WEIR_SERVER": f"http://127.0.0.1:{self.ports['8000']}",
            "all_proxy": proxy,
            "no_proxy": "127.0.0.1,localhost",
        }

    def make_folder(self):
        self.folder = shutil.copytree(HERE / "files", self.state / "folder")
        for name in ("examples", "queries", "ontology"):
            shutil.copytree(ROOT / name, self.folder / name)
        for name in ("rooms.ttl", "alarms.ru"):
            shutil.copy(ROOT / "examples/building" / name, self.folder)
        (self.folder / "build").mkdir()
        (self.folder / "build/weir").symlink_to(HERE / "bin/weir")
        for module in BUILD.glob("*.so"):
            (self.folder / "build" / module.name).symlink_to(module)

    def start_outside(self):
        self.outside = outside = ThreadingHTTPServer(("127.0.0.1", 0), Outside)
        outside.requests, outside.strays, outside.edits, outside.is_down = [], [], 1, False
        outside.ask, outside.export = depths({"Pond": 2}), EXPORT
        self.enter_context(serving(outside))

    def localised(self, text):
        outside = f"http://127.0.0.1:{self.outside.server_port}"
        for pattern, replacement in [
            (r"0\.0\.0\.0", "127.0.0.1"),
            (r"mqtt://([^/@\s]*@)?[^/\s]+", r"mqtt://\g<1>127.0.0.1:1883"),
            (r"https://(?!wiki\.)[\w-]+\.example\.org", "http://127.0.0.1:8000"),
            (
                r"(127\.0\.0\.1:|localhost:|--port[ =])([1-9]\d*)",
                lambda found: f"{found[1]}{self.ports[found[2]]}",
            ),
            (r"https://wiki\.example\.org|https://example\.org(?=/hook)", outside),
            (r"(weir (serve|worker)\b(.*\\\n)*.*?) &(?= *(#.*)?\n)", r"\1"),
        ]:
            text = re.sub(pattern, replacement, text)
        return text

    def type(self, commands, until=None):
        """Returns what the commands print. What they leave running ends with the page."""
        output, errors = (Path(tempfile.mkdtemp(dir=self.state)) / name for name in "oe")
        with output.open("a") as out, errors.open("a") as err:
            shell = subprocess.Popen(
                ["bash", "-c", SHELL + self.localised(commands)],
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        self.callback(end_group, shell)

        def said():
            return output.read_text(errors="replace") + errors.read_text(errors="replace")

        with contextlib.suppress(AssertionError, subprocess.TimeoutExpired):
            if until:
                wait_for(lambda: until in said() or shell.poll() is not None)
            else:
                shell.wait(4 * PATIENCE)
        has_worked = until in said() if until else shell.poll() == 0
        assert has_worked, f"status {shell.poll()} from\n{commands}\n{said()[-3000:]}"
        assert not self.outside.strays, f"no stand-in for {self.outside.strays}"
        return output.read_text(errors="replace")


def end_group(shell):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(shell.pid, signal.SIGKILL)
    shell.wait()
