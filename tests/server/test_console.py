"""What the console needs of the server. Its flows are in tests/heavy."""

import re

from tests.server.support import ServerTest
from tests.support import ROOT


class Console(ServerTest):
    def test_the_page_and_all_that_it_links_come_from_the_program(self):
        server = self.serve()
        page = server.get("/")
        self.assertIn("script-src 'self';", page.headers["Content-Security-Policy"])
        for link in re.findall(r'(?:src|href)="([^#"]+)"', page.text):
            self.assertEqual(server.get("/" + link).status, 200, link)
        script = server.get("/console/console.js").body
        self.assertEqual(script, (ROOT / "web/dist/console.js").read_bytes())
        self.refused(server.get("/console/../README.md"), 404)

    def test_check_places_errors_and_runs_nothing(self):
        server = self.serve()
        [remark] = server.succeed("POST", "/check", "ASK {\n ?s ex:p ?o }").json["remarks"]
        self.assertEqual((remark["line"], remark["column"], remark["warning"]), (2, 5, False))
        answer = server.succeed("POST", "/check", "INSERT DATA { <urn:a> <urn:b> 1 }").json
        self.assertEqual(answer, {"remarks": [], "statements": [{"writes": True, "graph": False}]})
        self.assertEqual(server.select("SELECT * { ?s ?p ?o }"), [])
        self.refused(server.request("POST", "/check", " " * (2**20 + 1)), 413)

    def test_check_takes_the_parameters_of_a_set(self):
        server = self.serve()
        text = "# @param limit number  The highest\nASK { ?s ?p ?o FILTER(?o > $limit) }"
        for path, faults in [("/check", 1), ("/check?set=limit=3", 0), ("/check?set=limit=x", 1)]:
            self.assertEqual(len(server.succeed("POST", path, text).json["remarks"]), faults, path)
        self.refused(server.request("POST", "/check?set=limit", text), 400, "NAME=VALUE")

    def test_a_plan_counts_the_rows_that_nodes_hold(self):
        server = self.serve()
        server.put("q", "SELECT DISTINCT ?o { STREAM :in [RANGE 1h] { ?s :p ?o } }")
        server.publish(":a :p 1, 2, 3 .")
        nodes = server.get("/queries/q/plan?format=json").json["nodes"]
        self.assertIn(3, [node.get("rows") for node in nodes])
        self.assertEqual(nodes[-1]["statement"], "q")
