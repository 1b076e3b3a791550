"""The extension, in Debian's MediaWiki on SQLite, in a browser."""

import os
import re
import subprocess
from pathlib import Path

from tests.heavy.browser import run_flows
from tests.server.support import ServerTest, wait_for
from tests.support import ROOT, missing

MEDIAWIKI = Path("/usr/share/mediawiki")


class Extension(ServerTest):
    def start_php(self):
        """Serves MediaWiki with the settings in the test's folder, and returns its URL."""
        log = self.folder / "php.log"
        php = subprocess.Popen(
            ["php", "-d", "opcache.enable_cli=1", "-S", "127.0.0.1:0", "-t", MEDIAWIKI],
            env={**os.environ, "MW_CONFIG_FILE": str(self.folder / "LocalSettings.php")},
            stderr=self.enterContext(log.open("w")),
        )
        self.addCleanup(php.wait)
        self.addCleanup(php.terminate)
        wait_for(lambda: "started" in log.read_text())
        return re.search(r"http://127.0.0.1:\d+", log.read_text())[0]

    def test_flows(self):
        if not MEDIAWIKI.exists():
            missing("mediawiki")
        wiki = self.start_php()
        server = self.serve("--allow-origin", wiki)
        settings = self.folder / "LocalSettings.php"
        install = [
            *("php", MEDIAWIKI / "maintenance/install.php", "--dbtype=sqlite", "--scriptpath="),
            *(f"--dbpath={self.folder}", f"--confpath={self.folder}", f"--server={wiki}"),
            *("--skins=Vector", "--pass=only-for-this-test", "Ponds", "Admin"),
        ]
        environment = {**os.environ, "MW_CONFIG_FILE": str(settings)}
        done = subprocess.run(install, env=environment, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        with settings.open("a") as file:
            file.write(
                f"wfLoadExtension('Weir', '{ROOT}/mediawiki/Weir/extension.json');\n"
                f"$wgWeirServer = '{server.url}';\n"
                f"$wgCacheDirectory = '{self.folder}/cache';\n"
                "$wgLocalisationCacheConf['store'] = 'array';\n"
                "$wgJobRunRate = 0;\n"
            )
        run_flows("mediawiki.cjs", weir=server.url, wiki=wiki)
