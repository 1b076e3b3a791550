"""Relative references in an HTML page, and its base element."""

from tests.test_rdf_files import FileTest
from tests.w3c.manifest import read_rdf

PAGE = '<html><head>%s</head><body><p about="a" property="http://e/p">v</p></body></html>'


class Base(FileTest):
    def test_the_first_base_with_an_href_counts(self):
        for head, subject in [
            ("", "http://page/x/a"),
            ('<base href="http://e/">', "http://e/a"),
            ('\n<base href=" http://e/ ">\n', "http://e/a"),
            ('<base href="/top/">', "http://page/top/a"),
            ('<base href="http://e">', "http://e/a"),
            ('<base href="">', "http://page/x/a"),
            ('<base href="http://e/q&amp;a/">', "http://e/q&a/a"),
            ('<base lang="en"><link href="http://styles/s.css">', "http://page/x/a"),
            ('<base target="_top"><base href="http://e/"><base href="http://f/">', "http://e/a"),
            (f'<meta content="{"x" * 70000}"><base href="http://e/">', "http://e/a"),
        ]:
            with self.subTest(head[:80]):
                quads = read_rdf(self.save("page.html", PAGE % head), "http://page/x/y")
                self.assertEqual(quads, [(f"<{subject}>", "<http://e/p>", '"v"')])

    def test_references_without_a_scheme(self):
        links = {
            "//other/a": "https://other/a",
            "//other:81/a": "https://other:81/a",
            "/wiki/File:A": "https://page/wiki/File:A",
            "./Help:A": "https://page/x/Help:A",
            "#a:b": "https://page/x/y#a:b",
            "urn:a/b": "urn:a/b",
        }
        for name in "href", "resource":
            page = "".join(f'<a rel="http://e/p" {name}="{link}"></a>' for link in links)
            quads = read_rdf(self.save("page.html", page), "https://page/x/y")
            self.assertCountEqual([quad[2] for quad in quads], [f"<{i}>" for i in links.values()])
