"""A named query's result for people: pages, labels, units and charts."""

import csv
import io
import re
from xml.etree import ElementTree

from tests.server.support import ServerTest, url

SVG = "{http://www.w3.org/2000/svg}"
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
TIME = "<http://www.w3.org/2001/XMLSchema#dateTime>"
HOSTILE = "=1+1</nowiki><script>alert(1)</script> | {{Delete}} [[Category:X]] ~~~~"


class Results(ServerTest):
    def setUp(self):
        super().setUp()
        self.server = self.serve()

    def get(self, name="q", **parameters):
        return self.server.get(url(f"/queries/{name}/results", **parameters))

    def cells(self, **parameters):
        text = self.get(format="spreadsheet", **parameters).body.decode("utf-8-sig")
        return list(csv.reader(io.StringIO(text)))

    def chart(self, query, **parameters):
        self.server.put("q", query)
        return ElementTree.fromstring(self.get(format="svg", **parameters).body)

    def test_pages_cover_the_result_once_and_link_to_each_other(self):
        self.server.put(
            "q", f"SELECT ?n {{ VALUES ?n {{ {' '.join(map(str, range(250)))} }} }} ORDER BY ?n"
        )
        seen, query = [], "?format=csv&limit=125"
        while query:
            answer = self.server.get("/queries/q/results" + query)
            self.assertEqual(answer.headers["X-Total-Count"], "250")
            seen += answer.text.split()[1:]
            following = re.match(r'<(.*)>; rel="next"', answer.headers["Link"])
            query = following and following[1]
        self.assertEqual(seen, [str(n) for n in range(250)])
        self.assertIn("Rows 201 to 250 of 250.", self.get(format="html", page=3).text)
        self.assertIn("No rows on this page.", self.get(format="html", page=4).text)
        self.assertEqual(len(self.cells()), 251)
        for bad in "0", "-1", "x", "9" * 30:
            self.refused(self.get(limit=bad), 400, "limit: expected a whole number")
        self.refused(self.get(page=2), 400, "give limit")

    def test_labels_and_units(self):
        self.server.update(
            f'INSERT DATA {{ :a {LABEL} "Pond"@en-GB, "Teich"@de ; :v 4.5 ; :u :C . '
            ':b :v -3 ; :u :C GRAPH :units { :C <http://qudt.org/schema/qudt/symbol> "°C" } }'
        )
        self.server.put("q", "SELECT ?site ?v ?unit { ?site :v ?v ; :u ?unit } ORDER BY ?site")
        self.assertEqual(
            self.cells(), [["site", "v (°C)"], ["Pond", "4.5"], ["http://example.org/b", "-3"]]
        )
        self.assertEqual(
            self.cells(lang="de", label="v=Wärme", unit="v=K", limit=1),
            [["site", "Wärme (K)"], ["Teich", "4.5"]],
        )
        self.server.update('INSERT DATA { :c :v 40 ; :u "°F" }')
        self.assertEqual([row[1] for row in self.cells()], ["v", "4.5 °C", "'-3 °C", "40 °F"])
        self.refused(self.get(format="html", label="w=Width"), 400, "label=COLUMN=TEXT")

    def test_values_stay_text(self):
        self.server.put("q", f'SELECT * {{ VALUES (?text ?n) {{ ("{HOSTILE}" 1) }} }}')
        self.assertEqual(self.cells()[1][0], "'" + HOSTILE)
        for shape in "html", "wiki", "svg":
            text = self.get(format=shape, title=HOSTILE, label="n=" + HOSTILE).text
            self.assertNotIn("<script", text)
        cell = self.get(format="wiki").text.splitlines()[5]
        self.assertRegex(cell, r"^\| <nowiki>[^<>|{}\[\]~]+</nowiki>$")
        ElementTree.fromstring(self.get(format="svg", title="a\x01<b").body)

    def test_an_ask_is_one_cell(self):
        self.server.put("q", "ASK { :a :b :c }")
        self.assertEqual(self.cells(), [["answer"], ["false"]])

    def test_lines_along_time_for_each_series(self):
        points = [(2, "a", 10), (0, "a", 0), (1, "a", 5), (1, "b", '"n/a"'), (0, "b", 10)]
        rows = " ".join(
            f'("2026-01-01T0{hour}:00:00Z"^^{TIME} :{site} {value})' for hour, site, value in points
        )
        chart = self.chart(f"SELECT * {{ VALUES (?t ?site ?v) {{ {rows} }} }} ORDER BY DESC(?site)")
        self.assertEqual(
            [line.get("points").split() for line in chart.iter(SVG + "polyline")],
            [["72.0,330.0", "351.0,187.0", "630.0,44.0"], ["72.0,44.0"]],
        )
        texts = {text.text for text in chart.iter(SVG + "text")}
        self.assertLess(
            {"a", "b", "01:00", "t (UTC, from 2026-01-01)", "Values left out: 1"}, texts
        )
        self.refused(self.get(format="svg", y="w"), 400, "there is no column 'w'")

    def test_bars_start_at_zero(self):
        chart = self.chart('SELECT * { VALUES (?k ?v) { ("a" 3) ("b" -1) } } ORDER BY ?k')
        bars = [(bar.get("y"), bar.get("height")) for bar in chart.findall("*[@class='bar']")]
        self.assertEqual(bars, [("44.0", "214.5"), ("258.5", "71.5")])

    def test_awkward_numbers_give_a_finite_picture(self):
        for values in "", "0", "5 5", "1e308 -1e308 1", "1e-320 0", "1e299 -1e299", "1e18":
            chart = self.chart(f"SELECT ?x ?y {{ VALUES ?x {{ {values} }} BIND(?x AS ?y) }}")
            self.assertNotRegex(ElementTree.tostring(chart).decode(), "nan|inf", values)

    def test_a_long_line_keeps_its_spike_and_stays_small(self):
        numbers = " ".join(map(str, range(150)))
        chart = self.chart(
            f"SELECT ?x ?y {{ VALUES ?a {{ {numbers} }} VALUES ?b {{ {numbers} }}"
            " BIND(?a * 150 + ?b AS ?x) BIND(IF(?x = 7777, 9, 0) AS ?y) }"
        )
        points = chart.find(SVG + "polyline").get("points").split()
        self.assertLess(len(points), 1200)
        self.assertEqual(sum(point.endswith(",44.0") for point in points), 1)
