"""The man pages and the shell's completion say what --help says."""

import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.support import ROOT, WEIR, missing, weir


def commands():
    return re.findall(r"^  (\w+)  ", weir("--help").stdout, re.MULTILINE)


def complete(*words):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _weir "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    command = ["bash", "-c", script, ROOT / "man/completion/weir", WEIR, *words]
    return subprocess.check_output(command, text=True).split()


class Manual(unittest.TestCase):
    def test_each_page_shows_all_of_its_help(self):
        if not shutil.which("groff"):
            missing("groff")
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(" pages")))
        subprocess.run([ROOT / "man/make-pages", WEIR, folder], check=True)

        def shown(page):
            command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", folder / page]
            done = subprocess.run(command, capture_output=True, text=True, check=True)
            self.assertEqual(done.stderr, "", page)
            return " ".join(done.stdout.split())

        self.assertIn("run", commands())
        overview = shown("weir.1")
        for name in commands():
            self.assertIn(f"weir-{name}(1)", overview)
            page = shown(f"weir-{name}.1")
            for line in weir(name, "--help").stdout.removeprefix("Usage:").splitlines():
                if line not in ("Options:", "Examples:"):
                    self.assertIn(" ".join(line.split()), page)

    def test_completes_commands(self):
        self.assertEqual(complete(""), [*commands(), "--help", "--version"])
        self.assertEqual(complete("ru"), ["run", "rules"])

    def test_completes_the_options_of_the_command(self):
        self.assertEqual(complete("rules", "-"), ["--help", "--limit", "--source"])
        self.assertEqual(complete("run", "a.trig", "--form"), ["--format"])
        self.assertEqual(complete("nonsense", "--"), [])

    def test_leaves_files_to_the_shell(self):
        self.assertEqual(complete("run", "--data", ""), [])
