"""Packages of npm's, installed once for all the tests that run side by side."""

import fcntl
import shutil
import subprocess

from tests.support import ROOT, missing


def node_modules(folder_name, *packages):
    """Installs each NAME@VERSION in that folder of the project, and returns where they are."""
    folder, wanted = ROOT / folder_name, " ".join(packages)
    folder.mkdir(exist_ok=True)
    with (folder / "installed").open("a+") as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        record.seek(0)
        if record.read() != wanted:
            if not shutil.which("npm"):
                missing("npm")
            record.truncate(0)
            command = ["npm", "install", "--silent", "--no-save", "--ignore-scripts", *packages]
            subprocess.run([*command, "--prefix", folder], check=True, timeout=600)
            record.write(wanted)
    return folder / "node_modules"
