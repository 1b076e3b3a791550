"""Reads observations back through a standing query."""

from datetime import datetime
from urllib.parse import unquote

from tests.cli.support import CliTest, reports

OBSERVATIONS = """PREFIX sosa: <http://www.w3.org/ns/sosa/> PREFIX weir: <urn:weir:>
SELECT * { STREAM weir:input {
  ?o a sosa:Observation ; sosa:madeBySensor ?sensor ; sosa:observedProperty ?property ;
     sosa:hasSimpleResult ?value
  OPTIONAL { ?o sosa:resultTime ?time }
  OPTIONAL { ?o weir:unit ?unit }
  OPTIONAL { ?o weir:position ?position } } }
"""


def plain(term):
    kind = term.get("datatype", "").rpartition("#")[2]
    if kind in ("integer", "decimal", "double"):
        return float(term["value"])
    if kind == "dateTime":
        return datetime.fromisoformat(term["value"])
    if kind == "boolean":
        return term["value"] == "true"
    if term["type"] == "uri" and term["value"].startswith("urn:weir:"):
        return unquote(term["value"].split(":", 3)[3])
    return term["value"]


class LoggerTest(CliTest):
    def save(self, content, name="in.dat"):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def observe(self, *arguments, status=0, stdin=""):
        """Leaves what weir said in self.messages, and its number of reports in self.events."""
        query = self.save(OBSERVATIONS, "q.rq")
        done = self.weir("run", "--query", query, *map(str, arguments), status=status, stdin=stdin)
        found = reports(done.stdout)
        self.messages, self.events = done.stderr, len(found)
        return [
            {name: plain(term) for name, term in row.items() if name != "o"}
            for report in found
            for row in report["added"]
        ]
