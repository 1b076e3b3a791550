"""weir translate, on published queries and on the examples in the manual."""

import re
import tempfile
import unittest
from pathlib import Path

from tests.support import ROOT, shared, weir

FOREIGN = re.compile(r"\b(FROM\s+(NAMED\s+)?(STREAM|WINDOW)|REGISTER\s+(QUERY|STREAM))\b", re.I)
RSP_QL = "SELECT *\nFROM NAMED WINDOW <w> ON <s> [RANGE PT1M]\n{ WINDOW <w> { ?s ?p 'é' } }\n"
NATIVE = "SELECT *\n{ STREAM <s> [RANGE 1m] { ?s ?p 'é' } }\n"


def examples(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"```sparql\n(.*?)```", text, re.S)


class Translate(unittest.TestCase):
    def translation(self, path="-", text=""):
        result = weir("translate", path, stdin=text)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def assert_native(self, text):
        self.assertNotRegex(re.sub(r"(?m)(^|\s)#.*", "", text), FOREIGN)
        self.assertEqual(self.translation(text=text), text)

    def test_published_queries_reach_a_native_fixed_point(self):
        data = shared("data")
        paths = [*data.glob("citybench/*_query/*"), *data.glob("*/queries/*")]
        self.assertGreaterEqual(len(paths), 30)
        for path in paths:
            with self.subTest(str(path.relative_to(data))):
                self.assert_native(self.translation(path))

    def test_the_manuals_examples_are_valid(self):
        for page in ("language.md", "semantics.md", "dialects.md"):
            self.assertTrue(examples(page))
            for text in [text for text in examples(page) if "@param" not in text]:
                with self.subTest(page=page, text=text):
                    self.assert_native(self.translation(text=text))

    def test_the_manuals_translation_is_what_is_printed(self):
        *_, rsp_ql, native = examples("dialects.md")
        self.assertEqual(self.translation(text=rsp_ql), native)

    def test_files_as_people_save_them(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "my query.rq"
            for encoding in ("utf-8", "utf-8-sig", "utf-16"):
                with self.subTest(encoding):
                    path.write_text(RSP_QL.rstrip(), encoding=encoding, newline="\r\n")
                    self.assertEqual(self.translation(path), NATIVE)

    def test_an_instans_file_is_read_as_run_reads_it(self):
        rule = "# @name same\nINSERT { ?s <p> ?o } WHERE { GRAPH ?g { ?s ?p ?o FILTER(?g) } } ;\n"
        self.assertIn("two statements are named", weir("translate", "-", stdin=2 * rule).stderr)
        result = weir("translate", "--dialect", "instans", "-", stdin=2 * rule + RSP_QL)
        self.assertEqual((result.stdout, result.stderr), (2 * rule + NATIVE, ""))

    def test_a_bad_statement_is_located_and_nothing_is_printed(self):
        result = weir("translate", "-", stdin="ASK {} ;\nASK FROM STREAM <s> [RANGE 0s] {}")
        self.assertEqual((result.returncode, result.stdout), (2, ""))
        self.assertIn(":2:28: bad range '0s'", result.stderr)

    def test_a_path_over_a_merged_window_stays_with_a_warning(self):
        text = "ASK FROM STREAM <s> [RANGE 1s] { ?a <p>+ ?b }\n"
        result = weir("translate", "-", stdin=text)
        self.assertEqual((result.returncode, result.stdout), (0, text))
        self.assertIn("warning: FROM STREAM stays", result.stderr)
