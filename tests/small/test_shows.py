"""show() in its own formats, from weir run."""

import csv
import io
import shutil
import subprocess
from datetime import UTC, datetime
from html.parser import HTMLParser

from tests.small.test_pasn import CLASSES, FIBRE, TABLE1, TABLE2, TABLES, WINDOWS, near
from tests.small.tuples import BASE, START, LanguageCase, trig
from tests.support import WEIR, missing

SNIPPET_3 = f"""{TABLES}
jointable1 = join(table1|table2, on => timed, delta => 5s, trigger => LAST < MAX_SID, {WINDOWS});
show(jointable1, 'data', format => 'csv',
     labels => {{ timed => 'Measure date', value => 'Temperature (C)' }},
     prefixes => {{ position => 'P' }}, postfixes => {{ value => 'C' }});
show(jointable1, 'provenance_graph');"""
GRAPH = """jointable1 = join(table1|table2)
table1 = data(Hourly_Avg_Dts1)
table2 = data(Temp_Classifier_Dts1)
"""


def cells_of(page):
    """The rows of the page's tables, and the names of all its elements."""
    rows, tags, inside = [], set(), []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.add(tag)
            if tag == "tr":
                rows.append([])
            if tag in ("td", "th"):
                rows[-1].append("")
                inside.append(tag)

        def handle_endtag(self, tag):
            inside.clear()

        def handle_data(self, data):
            if inside:
                rows[-1][-1] += data

    Reader().feed(page)
    return rows, tags


def stamp(seconds):
    return datetime.fromtimestamp(START + seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def snippet_3_cells():
    rows = near(TABLE1, TABLE2)
    return [[stamp(r["timed"]), f"P{r['position']}", f"{r['value']}C", r["class"]] for r in rows]


class ShowTest(LanguageCase):
    def printed(self, text, *options, status=0, **streams):
        streams = streams or {"Hourly_Avg_Dts1": FIBRE, "Temp_Classifier_Dts1": CLASSES}
        feeds = [f"--stream={BASE}{n}={self.save(n, trig(rows))}" for n, rows in streams.items()]
        command = [WEIR, "run", "--base", BASE, "-q", self.save("q.pasn", text), *feeds, *options]
        done = subprocess.run(command, capture_output=True, check=False, timeout=120)
        self.warnings = done.stderr.decode()
        self.assertEqual(done.returncode, status, self.warnings)
        return done.stdout

    def test_snippet_3_as_printed(self):
        table, _, graph = self.printed(SNIPPET_3).decode().partition("\r\n\r\n")
        heading, *rows = csv.reader(io.StringIO(table))
        self.assertEqual(heading, ["Measure date", "position", "Temperature (C)", "class"])
        self.assertCountEqual(rows, snippet_3_cells())
        self.assertEqual((graph, self.warnings), (GRAPH, ""))
        self.assertEqual(self.printed(SNIPPET_3, "--view", "jointable1").decode(), table + "\r\n")
        self.printed(SNIPPET_3, "--view", "table1", status=2)

    def test_a_page_of_html(self):
        text = f"{TABLES} show(table1, 'data', format => 'html', page => 2, perPage => 10);"
        rows, _ = cells_of(self.printed(text).decode())
        self.assertEqual(rows[0], ["timed", "position", "value"])
        self.assertEqual([row[0] for row in rows[1:]], [stamp(r["timed"]) for r in TABLE1[10:20]])

    def test_text_stays_text(self):
        odd = '=1+1,"<b>&amp;# @show é'
        text = f"""x = data(S, attributes => a);
                   show(x, 'data', format => '%s', labels => {{a => '{odd}'}});"""
        stream = [{"timed": 0, "a": odd}]
        rows, tags = cells_of(self.printed(text % "html", S=stream).decode())
        self.assertEqual(rows, [[odd], [odd]])
        self.assertNotIn("b", tags)
        rows = list(csv.reader(io.StringIO(self.printed(text % "csv", S=stream).decode())))
        self.assertEqual(rows, [["'" + odd]] * 2)

    def test_a_provenance_graph_as_an_image(self):
        if not shutil.which("dot"):
            missing("Graphviz")
        text = SNIPPET_3 + "show(jointable1,'provenance_graph', format => 'image');"
        self.assertTrue(self.printed(text).decode().endswith(GRAPH))
        self.assertIn("--view jointable1.3", self.warnings)
        self.assertEqual(self.printed(text, "--view", "jointable1.3")[:4], b"\x89PNG")
        text = """S = data(S, attributes => a); b = data('"\\\\N&lt;', attributes => a);
                  u = union(b|S); show(u, 'provenance_graph', format => 'svg');"""
        lines = self.printed(text.replace("svg", "text")).decode().splitlines()
        self.assertEqual(lines[:2], ["u = union(b|S)", 'b = data("\\N&lt;)'])
        picture = self.printed(text).decode()
        self.assertEqual((picture.count('class="node"'), picture.count('class="edge"')), (5, 4))
        self.assertIn(">&quot;\\N&amp;lt;<", picture)
