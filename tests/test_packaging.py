"""What the packages repeat from the rest of the tree stays equal to it."""

import re
import unittest

from tests.support import ROOT, weir


def found(pattern, file):
    return re.findall(pattern, (ROOT / file).read_text(), re.MULTILINE)


class Packaging(unittest.TestCase):
    def test_debian_builds_with_every_library(self):
        needed = set(found(r"^(?:build|package) (\S+-dev)$", "scripts/packages.txt")) - {
            "libc6-dev"
        }
        listed = set(found(r"^ (\S+-dev)\b", "debian/control"))
        self.assertEqual(listed, needed, "Build-Depends of debian/control")

    def test_one_version(self):
        version = weir("--version").stdout.split()[1]
        self.assertEqual(found(r"^weir \((.*)\)", "debian/changelog")[0], version)
        self.assertEqual(found('^version = "(.*)"', "clients/python/pyproject.toml"), [version])
        self.assertEqual(found('"version": "(.*)"', "clients/javascript/package.json"), [version])
