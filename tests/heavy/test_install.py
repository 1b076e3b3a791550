"""A tarball builds, installs and works. scripts/check-packages has the slower ways to install."""

import os
import subprocess
import unittest

from tests.support import ROOT


class Install(unittest.TestCase):
    def test_from_the_tarball(self):
        done = subprocess.run(
            [ROOT / "scripts/check-packages", "tarball"],
            env=os.environ | {"CFLAGS": "-O0", "CCACHE_DISABLE": "1"},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
