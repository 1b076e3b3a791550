"""The clients of clients/, each through the same calls, with a relay that loses connections."""

import contextlib
import json
import select
import socket
import socketserver
import subprocess

from tests.cli.support import EX, PATIENCE, PREFIXES, read_until
from tests.loopback import serving
from tests.manual.pages import blocks
from tests.server.support import IN, ServerTest
from tests.support import ROOT, weir

VALUES = PREFIXES + "SELECT ?v { :a :v ?v }"


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.port = port
        self.accepted = []
        self.is_down = False
        self.loses_an_answer = False

    def finish_request(self, near, _):
        self.accepted.append(near)
        with contextlib.suppress(OSError), socket.socket() as far:
            far.connect(("127.0.0.1", self.port))
            while not self.is_down:
                source = select.select([near, far], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                if source is far and self.loses_an_answer:
                    self.loses_an_answer = False
                    return
                (near if source is far else far).sendall(data)

    def cut(self):
        self.is_down = True
        for near in self.accepted:
            with contextlib.suppress(OSError):
                near.shutdown(socket.SHUT_RDWR)


def values(rows):
    return [row["v"]["value"] for row in rows]


class Calls:
    def start(self, *arguments, token="", retry_for=PATIENCE):
        self.server = self.serve(*arguments)
        self.relay = self.enterContext(serving(Relay(self.server.port)))
        address = f"http://127.0.0.1:{self.relay.server_address[1]}/"
        command = [*self.driver, address, token, str(retry_for)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = self.enterContext(subprocess.Popen(command, cwd=ROOT, **pipes))
        self.addCleanup(self.process.kill)

    def call(self, method, text=None, **options):
        self.process.stdin.write(json.dumps([method, text, options]).encode() + b"\n")
        self.process.stdin.flush()
        self.assertTrue(select.select([self.process.stdout], [], [], 2 * PATIENCE)[0], "no answer")
        return json.loads(self.process.stdout.readline())

    def change(self):
        note = self.call("next")
        return note["sequence"], note["restart"], values(note["added"]), values(note["removed"])

    def test_queries_and_updates(self):
        self.start()
        self.assertIsNone(self.call("update", PREFIXES + 'INSERT DATA { :a :v "é&+" }'))
        self.assertEqual(values(self.call("select", VALUES)), ["é&+"])
        self.assertIs(self.call("ask", "ASK { ?s ?p 7 }"), False)
        self.assertIn('"é&+"', self.call("construct", "CONSTRUCT WHERE { ?s ?p ?o }"))

    def test_refusals_are_not_tried_again(self):
        self.start()
        for method in ["select", "update", "publish", "subscribe"]:
            self.assertEqual(self.call(method, "oops {"), {"refused": 400}, method)

    def test_a_message_whose_answer_is_lost_takes_effect_once(self):
        self.start()
        self.relay.loses_an_answer = True
        self.assertTrue(self.call("publish", PREFIXES + ":a :v 1 .", stream=IN)["duplicate"])
        self.call("subscribe", stream=IN)
        ack = self.call("publish", PREFIXES + ":a :v 1 .", stream=IN)
        self.assertEqual(ack, {"events": 1, "late": 0, "duplicate": False, "clock": "live"})
        self.assertIn(EX + "a", [row["subject"]["value"] for row in self.call("next")["added"]])

    def test_resumes_with_nothing_lost_or_repeated(self):
        self.start()
        self.assertEqual(self.call("subscribe", VALUES)["sequence"], 0)
        self.server.update("INSERT DATA { :a :v 1 }")
        self.assertEqual(self.change(), (1, False, ["1"], []))
        self.relay.cut()
        large = "é" * 600_000  # past websockets' default limit, and in many chunks
        self.server.update(f'INSERT DATA {{ :a :v "{large}" }}')
        self.server.update("DELETE DATA { :a :v 1 }")
        self.relay.is_down = False
        self.assertEqual(self.change(), (2, False, [large], []))
        self.assertEqual(self.change(), (3, False, [], ["1"]))
        self.process.stdin.close()
        self.assertEqual(self.process.wait(PATIENCE), 0)

    def test_restarts_on_a_server_that_has_forgotten_it(self):
        self.start()
        self.call("subscribe", VALUES)
        other = self.serve()
        other.update("INSERT DATA { :a :v 5 }")
        self.relay.port = other.port
        self.relay.cut()
        self.relay.is_down = False
        self.assertEqual(self.change(), (0, True, ["5"], []))

    def test_resumes_across_a_crash_of_a_server_with_a_database(self):
        self.start()
        crashing = self.serve("--db=db")
        self.relay.port = crashing.port
        crashing.put("values", PREFIXES + "SELECT ?v { STREAM :in { :a :v ?v } }")
        self.call("subscribe", query="values")
        message = {"text": PREFIXES + ":a :v 1 .", "stream": IN, self.id_option: "first"}
        self.call("publish", **message)
        self.assertEqual(self.change(), (1, False, ["1"], []))
        self.relay.cut()
        crashing.publish(":a :v 2 .")
        crashing.kill()
        self.relay.port, self.relay.is_down = self.serve("--db=db").port, False
        self.assertTrue(self.call("publish", **message)["duplicate"])
        self.call("publish", PREFIXES + ":a :v 3 .", stream=IN)
        self.assertEqual(self.change(), (2, False, ["2"], []))
        self.assertEqual(self.change(), (3, False, ["3"], []))

    def test_the_manuals_example(self):
        [example] = [
            b.text for b in blocks(ROOT / "docs/clients.md") if b.language == self.language
        ]
        example = example.replace("http://127.0.0.1:8000", self.serve().url)
        command = [*self.interpreter, example]
        folder = ROOT / "clients" / self.home
        process = self.enterContext(subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE))
        self.addCleanup(process.kill)
        self.assertEqual(read_until(process.stdout.fileno(), b"\n"), "21.5\n")

    def test_ends_when_its_named_query_is_deleted(self):
        self.start()
        self.server.put("values", VALUES)
        self.assertEqual(self.call("subscribe", query="values")["added"], [])
        self.server.succeed("DELETE", "/queries/values")
        self.assertEqual(self.call("next"), {"refused": 410})

    def test_gives_up_in_the_end(self):
        self.start(retry_for=0.2)
        self.relay.cut()
        self.assertEqual(self.call("ask", "ASK {}"), "lost")

    def test_gives_up_on_a_server_that_never_answers(self):
        self.start(retry_for=0.2)
        self.relay.port = self.enterContext(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        self.assertEqual(self.call("ask", "ASK {}"), "lost")

    def test_token(self):
        token = weir("token", "--tokens=tokens", "reader", cwd=self.folder).stdout
        self.start("--tokens=tokens", token=token)
        self.assertIs(self.call("ask", "ASK {}"), True)
        self.assertEqual(self.call("subscribe", VALUES)["sequence"], 0)
        self.assertEqual(self.call("publish", PREFIXES + ":a :v 1 ."), {"refused": 403})


class Python(Calls, ServerTest):
    driver = ["env", "PYTHONPATH=clients/python", "/usr/bin/python3", "tests/heavy/drive_client.py"]
    interpreter = ["/usr/bin/python3", "-uc"]
    home, language, id_option = "python", "python", "message_id"


class JavaScript(Calls, ServerTest):
    driver = ["node", "tests/heavy/drive_client.mjs"]
    interpreter = ["node", "--input-type=module", "-e"]
    home, language, id_option = "javascript", "js", "messageId"
