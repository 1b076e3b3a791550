"""What may be reached, with which credentials, and what a bad reply leads to."""

import base64
import gzip
import json
import threading

from tests.cli.support import EX, PATIENCE
from tests.federation.support import CSV, JSON, TSV, XML, FederationTest

CALL = "SELECT ?o { SERVICE <E> { ?s ?p ?o } }"
SILENT = "SELECT ?n ?o { VALUES ?n { 7 } SERVICE SILENT <E> { ?s ?p ?o } }"
ROW = '{"o": {"type": "literal", "value": "one"}}'
ONE = f'{{"results": {{"bindings": [{ROW}]}}, "head": {{"vars": ["o"]}}}}'


def xml(literal, doctype=""):
    return (
        f'{doctype}<sparql xmlns="http://www.w3.org/2005/sparql-results#"><head/><results><result>'
        f'<binding name="o"><literal>{literal}</literal></binding></result></results></sparql>'
    )


class Replies(FederationTest):
    def assert_refused(self, url, *words, options=()):
        self.assert_fails(self.run_query(CALL, url, *options), 1, f"<{url}>", *words)
        self.assertEqual(self.rows(SILENT, url, *options), [("7",)])

    def test_replies_as_other_servers_write_them(self):
        for body, media in [
            ("\ufeff \r\n" + ONE + "\n", "text/plain"),
            (ONE.replace("one", "\\u006fne").replace('"literal"', '"typed-literal"'), JSON),
            (ONE.replace('"bindings"', '"distinct": false, "x": [-1.5e3, {}], "bindings"'), JSON),
            (xml("o<![CDATA[n]]>&#101;"), "application/xml"),
            (xml("one").encode("utf-16"), XML),
            ('\ufeff"s","o"\r\n,one', CSV + "; charset=utf-8"),
            ('?o\t?other\r\n"one"\t1\r\n', TSV),
        ]:
            with self.subTest(body):
                self.assertEqual(self.rows(CALL, self.fixed(body, media).url), [("one",)])
        pair = self.fixed(ONE.replace('"one"', json.dumps("😀")))
        self.assertEqual(self.rows(CALL, pair.url), [("😀",)])

    def test_rows_without_their_number_are_joined_by_value(self):
        site = self.fixed(f"?s\t?o\n<{EX}a>\t1\n<{EX}c>\t3\n", TSV)
        text = "SELECT ?s ?o { VALUES ?s { :a :b :a } SERVICE <E> { ?s :p ?o } }"
        self.assertEqual(self.rows(text, site.url), [("a", "1")] * 2)

    def test_garbage(self):
        for body, media, reason in [
            ("", JSON, "empty"),
            (b"\x00\xff garbage", "application/octet-stream", "no SPARQL results"),
            ("<!DOCTYPE html><html></html>", "text/html", "DOCTYPE"),
            ('{"boolean": true}', JSON, "no results.bindings"),
            (ONE[:-25], JSON, "ends early"),
            (ONE + ONE, JSON, "text follows"),
            ('{"x":' + "[" * 100000, JSON, "nest"),
            (ONE.replace("one", "\\ud800"), JSON, "surrogate"),
            (ONE.encode().replace(b"one", b"\xff"), JSON, "UTF-8"),
            (ONE.replace("literal", "triple"), JSON, "no IRI"),
            (ONE.replace('"type"', '"xml:lang": "a b", "type"'), JSON, "language"),
            (xml("one")[:-5], XML, "bad XML"),
            (xml("<b/>"), XML, "out of place"),
            ("<html/>", XML, "root"),
            ("some words", CSV, "first line"),
            ('o\n"one', CSV, "quote"),
            ("s,o\none\n", CSV, "too few"),
            ("o\none,two\n", CSV, "end of the line"),
            ("?o\nbare words\n", TSV, "no IRI"),
            ('?o\n"one"^^\n', TSV, "no IRI"),
        ]:
            with self.subTest(reason):
                self.assert_refused(self.fixed(body, media).url, reason)

    def test_xml_entities_are_neither_read_nor_expanded(self):
        other = self.fixed("outside")
        laughs = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
        for declared in [
            f'[<!ENTITY e12 SYSTEM "{self.write("own.txt", "outside").as_uri()}">]',
            f'SYSTEM "{other.url}"',
            f'[<!ENTITY e0 "ha">{laughs}]',
        ]:
            site = self.fixed(xml("&e12;", f"<!DOCTYPE sparql {declared}>"), XML)
            self.assert_refused(site.url, "DOCTYPE", options=["--allow-remote", other.url])
        self.assertEqual(other.asked, [])

    def test_missing_replies(self):
        self.assert_refused(self.dead_url())
        self.assert_refused(self.endpoint(lambda request: None).url)
        self.assert_refused(self.fixed("o\none\n", CSV, **{"Content-Length": "99"}).url)
        self.assert_refused(self.fixed("no\x1bway", status=400).url, "status 400: no way")

    def test_endless_and_slow_replies(self):
        def pour(request):
            request.reply('{"results": {"bindings": [')
            while True:
                request.wfile.write(f"{ROW},".encode() * 1000)

        small = ["--max-reply", "100K"]
        self.assert_refused(self.endpoint(pour).url, "102400 bytes", options=small)
        packed = self.fixed(gzip.compress(b" " * 2**20), **{"Content-Encoding": "gzip"})
        self.assert_refused(packed.url, "102400 bytes", options=small)
        over = threading.Event()
        slow = self.endpoint(lambda request: over.wait(PATIENCE))
        self.addCleanup(over.set)
        self.assert_refused(slow.url, "Timeout", options=["--remote-timeout", "100ms"])
        self.assert_fails(self.run_query(CALL, slow.url, "--timeout", "500ms"), 1, slow.url)

    def test_silent_does_not_try_a_failed_endpoint_again(self):
        site = self.fixed("", status=500)
        table = " ".join(map(str, range(2000)))
        text = f"SELECT * {{ VALUES ?o {{ {table} }} SERVICE SILENT <E> {{ ?s ?p ?o }} }}"
        self.assertEqual((len(self.rows(text, site.url)), len(site.asked)), (2000, 1))


class Reach(FederationTest):
    def test_only_what_is_allowed_is_asked(self):
        site, other = self.fixed(ONE), self.fixed(ONE)
        for url in [other.url, site.url + "x", site.url + "/../admin", site.url + "/%2e%2e/admin"]:
            done = self.run_query(f"ASK {{ SERVICE <{url}> {{}} }}", site.url)
            self.assert_fails(done, 2, url, "--allow-remote")
            done = self.run_query(f"ASK {{ BIND(<{url}> AS ?e) SERVICE ?e {{}} }}", site.url)
            self.assert_fails(done, 1, url, "--allow-remote")
            self.assertEqual(self.rows(SILENT.replace("<E>", f"<{url}>"), site.url), [("7",)])
        self.assertEqual(site.asked + other.asked, [])
        self.assert_fails(self.run_query(CALL, self.write("a.srj", ONE).as_uri()), 2, "http:")

    def test_each_redirect_is_checked(self):
        target = self.fixed(ONE)
        for status, method in [(302, "POST"), (307, "POST"), (303, "GET")]:
            site = self.fixed("", status=status, Location=target.url)
            self.assert_fails(self.run_query(CALL, site.url), 1, site.url, "--allow-remote")
            self.assertEqual(target.asked, [])
            self.assertEqual(self.rows(CALL, site.url, "--allow-remote", target.url), [("one",)])
            self.assertEqual(target.asked.pop().command, method)
        loop = self.fixed("", status=307, Location="/sparql")
        self.assert_fails(self.run_query(CALL, loop.url), 1, loop.url, "more than 5")

    def test_credentials_go_to_their_own_endpoint_alone(self):
        last = self.fixed(ONE)
        second = self.fixed("", status=307, Location=last.url)
        first = self.fixed("", status=307, Location=second.url)
        lines = [
            "\ufeff# endpoints",
            f"{first.url.removesuffix('sparql')} Bearer wide",
            f"{first.url}  Bearer narrow",
            "",
            f"{second.url} basic ann:open sesame",
        ]
        options = ["--remote-credentials", self.write("my secrets", "\r\n".join(lines))]
        options += ["--allow-remote", second.url, "--allow-remote", last.url]
        self.assertEqual(self.rows(CALL, first.url, *options), [("one",)])
        self.assertEqual(
            [site.asked[0].headers["Authorization"] for site in (first, second, last)],
            ["Bearer narrow", "Basic " + base64.b64encode(b"ann:open sesame").decode(), None],
        )

    def test_bad_credentials_are_refused_and_not_shown(self):
        url = self.dead_url()
        for line in [f"{url} hush", f"{url} Basic hush", "hush Bearer hush"]:
            done = self.run_query(CALL, url, "--remote-credentials", self.write("c", f"\n{line}"))
            self.assert_fails(done, 2, "c:2")
            self.assertNotIn("hush", done.stderr)
