"""Sources and outputs with a real nats-server, on loopback."""

import contextlib
import json
import select
import signal
import socket
import subprocess
import threading

from tests.cli.support import PATIENCE, read_until, values
from tests.heavy.nats import NatsServer
from tests.server.support import wait_for
from tests.server.test_connectors import ConnectorTest, alerts, table
from tests.support import WEIR, weir


def reading(minute, value):
    return f'{{"time":"2024-01-02 10:{minute:02}","v":{value}}}'


def lose_one_answer(listener, port):
    """Relays one connection at a time, and ends the first that publishes an alert at its answer."""
    marker = b"PUB alerts"
    with contextlib.suppress(OSError):
        while True:
            with listener.accept()[0] as near, socket.create_connection(("127.0.0.1", port)) as far:
                sent = b""
                while data := (source := select.select([near, far], [], [])[0][0]).recv(65536):
                    if source is near:
                        sent += data
                    elif marker and marker in sent and b"PONG" in data:
                        marker = None
                        break
                    (near if source is far else far).sendall(data)


class Subjects(ConnectorTest):
    def with_streams(self, *subjects):
        nats = NatsServer(self)
        client = nats.client()
        for subject in subjects:
            name = subject.partition(".")[0]
            client.jetstream(f"STREAM.CREATE.{name}", name=name, subjects=[subject])
        return nats, client

    def test_plain_subjects_go_on_after_an_outage(self):
        nats = NatsServer(self)
        server = self.connect("--nats", f"{nats.url}/hut.>", "--send", f"hot={nats.url}/alerts")
        last = None
        for count, value in enumerate(["21", "22"], 1):
            wait_for(lambda count=count: server.log().count("source_connected") == count)
            client = nats.client()
            client.subscribe("alerts")
            client.publish("hut.air", "{oops")
            client.publish("hut.air", reading(count, value))
            # The last one is sent again if the broker stopped before it told weir that it had it.
            while (message := client.receive("alerts")) == last:
                pass
            self.assertEqual(alerts([message]), [value])
            last = message
            nats.stop()
            nats.start()
        self.assertIn('"source":"hut.air"', server.log())

    def test_what_the_broker_did_not_confirm_is_sent_again(self):
        nats = NatsServer(self)
        client = nats.client()
        client.subscribe("alerts")
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        threading.Thread(target=lose_one_answer, args=(listener, nats.port), daemon=True).start()
        server = self.connect("--send", f"hot=nats://127.0.0.1:{listener.getsockname()[1]}/alerts")
        server.succeed("POST", "/streams", "time,v\n" + table(21, 22))
        messages = [client.receive("alerts") for _ in range(3)]
        self.assertEqual(alerts(messages), ["21", "21", "22"])
        self.assertEqual(messages[0], messages[1])

    def test_a_stream_keeps_messages_while_either_end_is_down(self):
        nats, client = self.with_streams("hut.>")
        arguments = ["--db", "db", "--nats", f"{nats.url}/hut.*", "--send", "hot=out.jsonl"]
        client.request("hut.air", reading(0, 21))
        server = self.connect(*arguments)
        self.expect("21")
        nats.stop()
        nats.start()
        client = nats.client()
        client.request("hut.air", reading(1, 22))
        self.expect("21", "22")
        self.end(server)
        client.request("hut.air", reading(2, 23))
        self.connect(*arguments)
        self.expect("21", "22", "23")
        info = lambda: client.jetstream("CONSUMER.LIST.hut")["consumers"]  # noqa: E731
        wait_for(lambda: [each["ack_floor"]["stream_seq"] for each in info()] == [3])

    def test_a_crash_neither_loses_nor_repeats_between_two_streams(self):
        nats, client = self.with_streams("hut.>", "alerts")
        expected = [str(100 + n) for n in range(60)]
        for minute, value in enumerate(expected):
            client.request("hut.air", reading(minute, value))
        client.subscribe("alerts")
        arguments = ["--db", "db", "--nats", f"{nats.url}/hut.>", f"--send=hot={nats.url}/alerts"]
        server = self.connect(*arguments)
        client.receive("alerts")
        self.end(server, kill=True)
        server = self.connect(*arguments)
        stored = lambda: client.jetstream("STREAM.INFO.alerts")["state"]["messages"]  # noqa: E731
        wait_for(lambda: stored() >= len(expected))
        self.assertEqual(server.metric("events_total"), len(expected))
        self.end(server)
        self.assertEqual(stored(), len(expected))
        client.receive("alerts")
        seen = [*dict.fromkeys(alerts(client.messages["alerts"]))]
        self.assertEqual(seen[-50:], expected[-50:])

    def test_what_is_too_large_is_passed_over(self):
        nats = NatsServer(self, "-c", self.write("nats.conf", "max_payload: 2000"))
        client = nats.client()
        client.subscribe("all")
        server = self.connect("--send", f"weir:input={nats.url}/all")
        server.succeed("POST", "/streams", f'<urn:a> <urn:b> "{"x" * 3000}" .')
        server.succeed("POST", "/streams", '<urn:a> <urn:b> "small" .')
        self.assertEqual(json.loads(client.receive("all"))["notification"]["sequence"], 2)
        self.assertIn("output_lost", server.log())

    def test_tls_and_passwords(self):
        self.certify("broker")
        self.certify("client")
        tls = ["--tlsverify", "--tlscacert", self.folder / "client.crt"]
        tls += ["--tlscert", self.folder / "broker.crt", "--tlskey", self.folder / "broker.key"]
        nats = NatsServer(self, *tls, "--user", "weir", "--pass", "secret")
        place = f"tls://weir:secret@127.0.0.1:{nats.port}/loop"
        files = ["--ca-file", "broker.crt", "--client-cert=client.crt", "--client-key=client.key"]
        server = self.connect("--nats", place, *files[2:])
        wait_for(lambda: "connector_failing" in server.log())
        self.assertNotIn("source_connected", server.log())
        self.end(server)
        server = self.connect(
            f"--send=hot={place}", *files, "--nats", place, *files, "--into=urn:b"
        )
        wait_for(lambda: "source_connected" in server.log())
        server.succeed("POST", "/streams", "time,v\n" + table(21))
        wait_for(lambda: server.metric("events_total") == 2)
        self.assertNotIn("secret", server.log())

    def test_a_missing_permission_is_told(self):
        rights = '{publish: {deny: ["alerts"]}, subscribe: {deny: ["hut"]}}'
        users = f"authorization {{users: [{{user: a, password: b, permissions: {rights}}}]}}"
        nats = NatsServer(self, "-c", self.write("nats.conf", users))
        place = f"nats://a:b@127.0.0.1:{nats.port}"
        server = self.connect("--nats", f"{place}/hut", "--send", f"hot={place}/alerts")
        server.succeed("POST", "/streams", "time,v\n" + table(21))
        wait_for(lambda: "Violation for Subscription" in server.log())
        wait_for(lambda: "Violation for Publish" in server.log())

    def test_bad_subjects_are_refused(self):
        for option, cause in [
            ("--nats=nats://127.0.0.1:0", "SUBJECT"),
            ("--nats=nats://127.0.0.1:0/a..b", "empty part"),
            ("--nats=nats://127.0.0.1:0/a.>.b", "only end"),
            ("--nats=nats://127.0.0.1:0/a b", "no spaces"),
            ("--send=hot=nats://127.0.0.1:0/a.*", "wildcard"),
        ]:
            done = weir("serve", "--port", "0", option, cwd=self.folder, timeout=PATIENCE)
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)

    def start_run(self, place):
        command = [WEIR, "run", "--query", "hot.rq", "--stream", f"weir:input={place}"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        run = self.enterContext(subprocess.Popen(command, cwd=self.folder, **pipes))
        self.addCleanup(run.kill)
        return run

    def test_a_run_reads_a_stream_from_its_start_and_goes_on(self):
        nats, client = self.with_streams("hut.>")
        client.request("hut.air", reading(0, 21))
        for status in (-signal.SIGINT, 1):
            run = self.start_run(f"{nats.url}/hut.>")
            self.assertEqual(values(read_until(run.stdout.fileno(), b"\n")), ["21"])
            if status < 0:
                client.request("hut.air", reading(1, 22))
            self.assertEqual(values(read_until(run.stdout.fileno(), b"\n")), ["22"])
            if status < 0:
                run.send_signal(signal.SIGINT)
            else:
                nats.stop()
            self.assertEqual(run.wait(PATIENCE), status)
        self.assertIn(f"{nats.url}/hut.>", run.stderr.read().decode())
        place = f"weir:input=nats://a:secret@127.0.0.1:{nats.port}/hut"
        done = weir("run", "--query", "hot.rq", "--stream", place, cwd=self.folder)
        self.assertEqual(done.returncode, 2)
        self.assertIn("cannot connect", done.stderr)
        self.assertNotIn("secret", done.stderr)
