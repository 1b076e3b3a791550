"""The extension, in Debian's MediaWiki on SQLite, in a browser."""

import os
import re
import subprocess
from pathlib import Path

from tests.heavy.browser import run_flows
from tests.server.support import ServerTest, wait_for
from tests.small.test_logger_sources import TRACES, points
from tests.small.tuples import BASE
from tests.support import ROOT, missing, shared

MEDIAWIKI = Path("/usr/share/mediawiki")


def show_a_trace(server):
    """The thesis's paged show, of a real trace. Returns the cells that its page should have."""
    text = """node1 = data(Dts1, attributes => position|value,
                     conditions => {position => [10..30]});
        along = sort(node1, by => position, window => [NOW-1h..NOW]);
        show(along, 'data', format => 'html', page => 2, perPage => 25,
             labels => {value => 'Temperature (C)'}, prefixes => {position => 'P'},
             postfixes => {value => 'C'});"""
    server.succeed("PUT", "/queries/fibre", text)
    name = next(iter(TRACES))
    server.succeed("POST", "/streams?stream=Dts1", shared("data", "loggers", name).read_bytes())
    kept = [point for point in points(name) if 10 <= point["position"] <= 30]
    return [[point["position"], point["value"]] for point in kept]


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
        server = self.serve("--allow-origin", wiki, "--base", BASE)
        fibre = show_a_trace(server)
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
        run_flows("mediawiki.cjs", weir=server.url, wiki=wiki, fibre=fibre)
