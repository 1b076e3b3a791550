"""Files as people have them: their encodings, markup and its guards, and agreement with serd."""

import gzip
import random
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.support import missing, shared
from tests.w3c.manifest import XSD, dump, isomorphic, parse_nquads, read_each, read_rdf

ROOT = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://e/">'
NAMED = [("<http://e/a>", "<http://e/name>", '"Åse"')]


def rdfxml(body, entities="", encoding="utf-8"):
    return (
        f'<?xml version="1.0" encoding="{encoding}"?>\n<!DOCTYPE rdf:RDF [{entities}]>\n{ROOT}\n'
        f'<rdf:Description rdf:about="http://e/a">\n{body}</rdf:Description></rdf:RDF>'
    ).encode(encoding)


class FileTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def save(self, name, content):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def assert_refused(self, name, content, pattern, form="nquads"):
        result = dump(form, self.save(name, content))
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr.decode(errors="replace"), pattern)
        return result


class Files(FileTest):
    TEXT = 'PREFIX e: <http://e/>\ne:a e:name "Åse" . # the end'

    def test_every_way_of_saving_reads_alike(self):
        crlf = self.TEXT.replace("\n", "\r\n")
        for name, content in {
            "with spaces.TTL": crlf.encode("utf-8-sig"),
            "notepad.ttl": crlf.encode("utf-16"),
            "packed.ttl": gzip.compress(crlf.encode("utf-16")),
            "not packed.ttl.gz": self.TEXT,
            "joined.ttl": (self.TEXT + "\n").encode("utf-8-sig") * 2,
            "no extension": self.TEXT,
            "ontology.owl": rdfxml("<e:name>Åse</e:name>"),
            "latin.rdf": rdfxml("<e:name>Åse</e:name>", encoding="iso-8859-1"),
            "wide.rdf": rdfxml("<e:name>Åse</e:name>", encoding="utf-16"),
        }.items():
            with self.subTest(name):
                self.assertEqual(set(read_rdf(self.save(name, content))), set(NAMED))

    def test_an_empty_file_has_no_quads(self):
        for name in ["a.ttl", "a.nq", "a.rdf", "a.html", "a"]:
            self.assertEqual(read_rdf(self.save(name, "")), [])

    def test_a_relative_iri_is_resolved_against_the_file(self):
        path = self.save("my data.ttl", "<> <p> <#x> .")
        self.assertEqual(read_rdf(path)[0][2], f"<{path.as_uri()}#x>")

    def test_refusals_name_the_cause(self):
        self.assert_refused("a.ttl", self.TEXT.encode("latin-1"), r"a\.ttl:2:13: .* UTF-8")
        self.assert_refused("a.ttl", "<g> { }", "is this TriG")
        self.assert_refused("a.nt", self.TEXT, "is this Turtle")
        self.assert_refused("a.gz", gzip.compress(self.TEXT.encode())[:-3], "cut short")
        self.assert_refused("a.ttl", "<a> <b> <<( <a> <b> <c> )>> .", "not supported")
        self.assert_refused("a.jsonld", '{"@id": "http://e/a"}', "JSON-LD")
        self.assert_refused("a.xml", '<?xml version="1.0"?><rows/>', "is this RDF/XML")
        self.assert_refused("a.ttl", "<a> <http://e/1> 1 .", "cannot write the predicate", "rdf")
        self.assert_refused("a.ttl", r'<a> <p> "\u0001" .', "XML cannot", "rdf")
        self.assertRegex(dump("nquads", self.folder).stderr.decode(), "Is a directory")

    def test_the_aarhus_stream(self):
        result = dump("count", shared("data", "aarhus", "traffic.trig.gz"))
        self.assertEqual(result.stdout, b"198740 events, 1391180 triples\n")


class Markup(FileTest):
    def test_internal_entities_are_expanded(self):
        path = self.save("a.rdf", rdfxml("<e:name>&n;e</e:name>", '<!ENTITY n "Ås">'))
        self.assertEqual(read_rdf(path), NAMED)

    def test_wiki_exports(self):
        for path in shared("data", "smw").glob("*.rdf"):
            predicates = {quad[1] for quad in read_rdf(path)}
            self.assertIn("<http://semantic-mediawiki.org/swivt/1.0#page>", predicates)

    def test_no_file_is_read(self):
        text, declarations = self.save("text", "hidden"), self.save("dtd", '<!ENTITY n "hidden">')
        body = "<e:name>&n;</e:name>"
        for document in [
            rdfxml(body, f'<!ENTITY n SYSTEM "{text.as_uri()}">'),
            rdfxml(body, f'<!ENTITY % all SYSTEM "{declarations.as_uri()}"> %all;'),
            rdfxml(body).replace(b"[]", f'SYSTEM "{declarations.as_uri()}"'.encode()),
        ]:
            result = self.assert_refused("a.rdf", document, "is external|is not declared")
            self.assertEqual(result.stdout, b"")

    def test_an_attribute_does_not_lose_an_entity_of_a_dtd_that_is_not_read(self):
        def document(iri, encoding):
            body = f'<e:p rdf:resource="{iri}"/>'
            text = rdfxml(body, '<!ENTITY own "http://e/">', encoding).decode(encoding)
            return text.replace(" [", ' SYSTEM "a.dtd" [').encode(encoding)

        for encoding in ["utf-8", "utf-16"]:
            self.assert_refused("a.rdf", document("&own;&far;b", encoding), "'far' is not declared")
            path = self.save("a.rdf", document("&own;&amp;&#98;", encoding))
            self.assertEqual(read_rdf(path), [("<http://e/a>", "<http://e/p>", "<http://e/&b>")])

    def test_entity_bombs_and_deep_nesting_are_refused(self):
        nested = "".join(f'<!ENTITY n{i} "{f"&n{i + 1};" * 10}">' for i in range(9))
        wide = f'<!ENTITY n0 "{"x" * 50000}">'
        for entities, uses in [(nested + '<!ENTITY n9 "xxxxxxxx">', 1), (wide, 50000)]:
            for body in ["<e:p>{}</e:p>", '<e:p e:q="{}"/>']:
                self.assert_refused("a.rdf", rdfxml(body.format("&n0;" * uses), entities), "entit")
        self.assert_refused("a.rdf", rdfxml("<e:p><e:T>" * 5000), "nest at most")

    def test_an_error_keeps_its_line(self):
        body = '<e:p>\n\n</e:p><!--\n-->\n<e:p rdf:ID="1">x</e:p>'
        self.assert_refused("a.rdf", rdfxml(body), r"a\.rdf:9: ")

    def test_rdfa_in_html_that_is_not_xml(self):
        page = (
            '<!DOCTYPE html><html><head><meta charset=utf-8><body prefix="e: http://e/">'
            "<p about=http://e/a @click=go>a&nbsp;b<br><b property=e:name>Åse</b>"
            "<time property=e:born datetime=2001-02-03>then</time><script>a<b</script>"
        )
        born = ("<http://e/a>", "<http://e/born>", f'"2001-02-03"^^<{XSD}date>')
        self.assertEqual(read_rdf(self.save("page.html", page)), [*NAMED, born])


class Generator:
    """Random TriG. It leaves out what serd 0.30 is known to misread, such as the label _:b1."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def some(self, make, most, between=" "):
        return between.join(make() for _ in range(self.random.randint(1, most)))

    def pick(self, *choices):
        return self.random.choice(choices)

    def iri(self):
        local = self.some(lambda: self.pick("a", "Z9", "é", "_", ":", "x.y", r"\~", "%41"), 9, "")
        return self.pick(f":{local}", f"long.prefix:{local}", "<../r#f>", r"<http://e/\u00e9>", ":")

    def string(self):
        quote = self.pick('"', "'", '"""', "'''")
        parts = ["text ", r"\n", r"\"", r"\U0001F600", "€", "}", "#", *["\n"][: len(quote) - 1]]
        suffix = self.pick("", "@en", "@en-GB", "^^:type", f"^^<{XSD}integer>")
        return quote + self.some(lambda: self.pick(*parts), 8, "") + quote + suffix

    def value(self, depth):
        kind = self.random.randrange(7 if depth < 3 else 5)
        if kind == 5:
            return f"[ {self.predicates(depth + 1)} ]"
        if kind == 6:
            return f"( {self.some(lambda: self.value(depth + 1), 3)} )"
        number = self.pick("", "-", "+") + str(self.random.randrange(10 ** self.pick(1, 4, 20)))
        number += self.pick("", ".50", ".0e3", "E-2")
        return [self.iri(), self.string(), number, self.pick("true", "[]", "()"), "_:n.1"][kind]

    def predicates(self, depth):
        def objects():
            return f"{self.pick('a', self.iri())} {self.some(lambda: self.value(depth), 3, ' , ')}"

        return self.some(objects, 3, self.pick(" ; ", " ;\n\t", " ; ; # note\r\n"))

    def block(self):
        body = self.some(lambda: f"{self.pick(self.iri(), '_:s')} {self.predicates(0)} .", 3, "\n")
        return self.pick(body, f"{self.iri()} {{ {body} }}", f"GRAPH _:g {{\n{body}\n}}")

    def document(self):
        start = "@prefix : <http://e/> .\nPREFIX long.prefix: <sub/>\n"
        return start + self.some(self.block, 5, "\n")


class AgainstSerd(FileTest):
    def test_random_documents(self):
        if not shutil.which("serdi"):
            missing("serdi")
        base = "http://e/a/b"
        paths = [self.save(f"{seed}.trig", Generator(seed).document()) for seed in range(100)]
        for path, (found, error) in zip(paths, read_each((p, base) for p in paths), strict=True):
            with self.subTest(path.name):
                command = ["serdi", "-i", "trig", "-o", "nquads", path, base]
                output = subprocess.run(command, capture_output=True, check=True).stdout
                self.assertEqual(error, "")
                self.assertTrue(isomorphic(found, parse_nquads(output.decode())))
