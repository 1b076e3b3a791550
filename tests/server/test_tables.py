"""A logger's file, sent to the server as it is."""

from tests.loggers.support import OBSERVATIONS
from tests.server.support import ServerTest, added, url

ROWS = "time;v\n01/02/2024 10:00;1,5\n01/02/2024 10:01;oops\n01/02/2024 10:02;2,5\n"


class Tables(ServerTest):
    def test_good_rows_are_taken_and_a_bad_one_is_named(self):
        server = self.serve()
        self.refused(server.request("POST", "/streams", ROWS), 400, "date-order")
        client, _ = server.subscribe(OBSERVATIONS)
        answer = server.request(
            "POST", url("/streams", sensor="hut", **{"date-order": "dmy"}), ROWS
        )
        self.refused(answer, 422, "oops")
        self.assertEqual((answer.json["events"], answer.json["clock"]), (2, "recorded"))
        for value in ("1.5", "2.5"):
            (row,) = added(client.notification())
            self.assertIn(value, str(row))
            self.assertIn("urn:weir:sensor:hut", str(row))

    def test_a_warning_is_in_the_answer(self):
        answer = self.serve().succeed("POST", url("/streams", format="csv"), "v\n1\n2\n")
        self.assertEqual(answer.json["events"], 2)
        self.assertIn("no column holds dates", answer.json["warning"])
