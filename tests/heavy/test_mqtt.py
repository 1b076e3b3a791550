"""Sources and outputs with a real mosquitto, on loopback."""

import os
import shutil
import subprocess

from tests.loopback import reserve_port
from tests.server.support import wait_for
from tests.server.test_connectors import ConnectorTest, alerts, table
from tests.support import missing

MOSQUITTO = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
CLIENT = ["--client-cert", "client.crt", "--client-key", "client.key"]


class Broker(ConnectorTest):
    def setUp(self):
        super().setUp()
        if not MOSQUITTO or not shutil.which("mosquitto_sub"):
            missing("mosquitto")
        self.port = reserve_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.write(
            "broker.conf",
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\nuser root\nlog_type all\n"
            f"persistence true\npersistence_location {self.folder}/\n",
        )
        self.start_broker()

    def broker_log(self):
        return (self.folder / "broker.log").read_text()

    def start_broker(self):
        with (self.folder / "broker.log").open("w") as log:
            command = [MOSQUITTO, "-c", "broker.conf"]
            self.broker = self.enterContext(subprocess.Popen(command, cwd=self.folder, stderr=log))
        self.addCleanup(self.broker.kill)
        wait_for(lambda: "running" in self.broker_log())

    def stop_broker(self):
        self.broker.terminate()
        self.broker.wait()

    def client(self, program, *arguments):
        command = [program, "-h", "127.0.0.1", "-p", str(self.port), "-q", "1", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def listen(self, *arguments):
        """In a session, so that the broker keeps alerts while nobody listens."""
        return self.client("mosquitto_sub", "-c", "-i", "test", "-t", "alerts", *arguments)

    def measure(self, minute, value):
        message = f'{{"time":"2024-01-02 10:{minute:02}","v":{value}}}'
        self.client("mosquitto_pub", "-t", "hut/air", "-m", message)

    def is_all_sent(self):
        """Until weir has noted an acknowledgement, an outage makes it send the alert again."""
        return all(
            int.from_bytes(record.read_bytes()[:8], "little")
            == record.with_suffix("").stat().st_size
            for record in self.folder.glob("spool/*.sent")
        )

    def test_a_dropped_file_raises_alerts_through_an_outage(self):
        site = self.site()
        self.listen("-E")
        outputs = ["--send", f"hot={site.url}", "--send", f"hot={self.url}/alerts"]
        server = self.connect("--watch", "drop", "--every", "50ms", *outputs)
        self.write("drop/a.csv", "time,v\n" + table(5, 21))
        wait_for(lambda: site.posts and "Sending PUBACK" in self.broker_log())
        wait_for(self.is_all_sent)
        self.stop_broker()
        self.write("drop/b.csv", "time,v\n" + table(22, 23, start=2))
        wait_for(lambda: len(site.posts) == 3 and "connector_failing" in server.log())
        self.start_broker()
        expected = ["21", "22", "23"]
        self.assertEqual(alerts(site.posts), expected)
        self.assertEqual(alerts(self.listen("-C", "3", "-W", "30").splitlines()), expected)

    def test_messages_wait_while_either_end_is_down(self):
        arguments = ["--mqtt", f"{self.url}/hut/#", "--send", "hot=out.jsonl"]
        server = self.connect(*arguments)
        wait_for(lambda: "Sending SUBACK" in self.broker_log())
        self.measure(0, 21)
        wait_for(lambda: "Received PUBACK" in self.broker_log())
        self.stop_broker()
        self.start_broker()
        self.measure(1, 22)
        wait_for(lambda: "Received PUBACK" in self.broker_log())
        self.expect("21", "22")
        self.end(server)
        self.measure(2, 23)
        self.connect(*arguments)
        self.expect("21", "22", "23")

    def listen_with_tls(self, address):
        self.certify("broker", address)
        self.certify("client")
        self.stop_broker()
        port = reserve_port()
        self.append(
            "broker.conf",
            f"listener {port} 127.0.0.1\ncertfile broker.crt\nkeyfile broker.key\n"
            "cafile client.crt\nrequire_certificate true\n",
        )
        self.start_broker()
        return f"mqtts://127.0.0.1:{port}"

    def test_tls_carries_both_ways(self):
        place = self.listen_with_tls("127.0.0.1")
        files = ["--ca-file", "broker.crt", *CLIENT]
        self.listen("-E")
        self.connect("--mqtt", f"{place}/hut/#", *files, "--send", f"hot={place}/alerts", *files)
        wait_for(lambda: "Sending SUBACK to weir" in self.broker_log())
        for minute in range(5):
            self.measure(minute, 21 + minute)
        received = self.listen("-C", "5", "-W", "30").splitlines()
        self.assertEqual(alerts(received), ["21", "22", "23", "24", "25"])

    def test_a_broker_that_is_not_trusted_is_refused(self):
        for address, trusted in [("127.0.0.1", []), ("127.0.0.2", ["--ca-file", "broker.crt"])]:
            place = self.listen_with_tls(address)
            server = self.connect("--mqtt", f"{place}/hut/#", *trusted, *CLIENT)
            wait_for(lambda server=server: "connector_failing" in server.log())
            self.assertRegex(server.log(), "verif")
            self.assertNotIn("source_connected", server.log())
            self.end(server)
