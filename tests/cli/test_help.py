"""Every command's help has an example, and the commands spell their options alike."""

import functools
import re
import unittest
from collections import defaultdict

from tests.support import weir

OPTION = re.compile(r"^  (?:(-\w), )?(--\S+) (\S*)", re.MULTILINE)
# One word for each kind of value.
SYNONYMS = {"FOLDER": "DIR", "PATH": "FILE", "NUMBER": "N", "COUNT": "N", "BYTES": "SIZE"}
SYNONYMS |= {"SECONDS": "DURATION", "URI": "IRI"}
# Scripts depend on these departures. -s is --server where a command has one, and else --stream.
SHARED_LETTERS = {("-s", "--server"), ("", "--stream"), ("-p", "--provenance")}


@functools.cache
def helps():
    commands = re.findall(r"^  ([a-z]+) ", weir("--help").stdout, re.MULTILINE)
    assert "run" in commands
    return {command: weir(command, "--help").stdout for command in commands}


def options(command):
    """Each as its letter, its name and its value."""
    return OPTION.findall(helps()[command].partition("\nOptions:")[2])


def disagreements(pairs):
    found = defaultdict(lambda: defaultdict(list))
    for command, key, value in pairs:
        found[key][value].append(command)
    return {key: dict(values) for key, values in found.items() if len(values) > 1}


class Help(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.all = [(command, *option) for command in helps() for option in options(command)]

    def test_each_has_an_example_and_fits_a_terminal(self):
        for command, text in helps().items():
            self.assertIn(f"weir {command}", text.partition("Examples:")[2])
            self.assertLessEqual(max(map(len, text.splitlines())), 100, command)

    def test_examples_use_options_that_exist(self):
        for text in helps().values():
            examples = text.partition("Examples:")[2].replace("\\\n", "")
            for command, words in re.findall(r"\bweir ([a-z]+)([^|&;\n]*)", examples):
                known = {word for option in options(command) for word in option[:2]}
                used = set(re.findall(r"(?<= )--?[a-z][a-z0-9-]*", re.sub("'[^']*'", "", words)))
                self.assertEqual(used - known, set(), f"weir {command}{words}")

    def test_no_command_has_an_option_twice(self):
        for command in helps():
            words = [word for option in options(command) for word in option[:2] if word]
            self.assertEqual([word for word in words if words.count(word) > 1], [], command)

    def test_names_have_one_spelling(self):
        for _, _, name, _ in self.all:
            self.assertRegex(name, r"^-(-[a-z0-9]+)+$")
        self.assertEqual(
            disagreements((c, "".join(sorted(n.split("-"))), n) for c, _, n, _ in self.all), {}
        )
        self.assertEqual(disagreements((c, n.replace("-", ""), n) for c, _, n, _ in self.all), {})

    def test_an_option_has_one_letter_and_a_letter_one_option(self):
        pairs = [(c, x, name) for c, x, name, _ in self.all if (x, name) not in SHARED_LETTERS]
        self.assertEqual(disagreements((c, name, letter) for c, letter, name in pairs), {})
        self.assertEqual(
            disagreements((c, letter, name) for c, letter, name in pairs if letter), {}
        )

    def test_an_option_takes_one_kind_of_value(self):
        kinds = (
            (command, name, re.sub(r"^\[IRI=]|(?<=^IRI)=FILE$", "", value))
            for command, _, name, value in self.all
            if name != "--follow" or value.isupper()  # elsewhere it takes no value
        )
        self.assertEqual(disagreements(kinds), {})
        self.assertEqual({n: SYNONYMS[v] for _, _, n, v in self.all if v in SYNONYMS}, {})
