"""Runs the flows in this folder in headless Chromium."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.support import BUILD, ROOT, missing

MODULES = ROOT / "build-browser/node_modules"


def run_flows(script, **settings):
    """Screenshots go to the build's folder, in screenshots/."""
    for program in "chromium", "npm":
        if not shutil.which(program):
            missing(program)
    if not (MODULES / "playwright-core").exists():
        install = ["npm", "install", "--silent", "--prefix", MODULES.parent]
        subprocess.run([*install, "playwright-core@1.66.1"], check=True, stdin=subprocess.DEVNULL)
    settings |= {"chromium": shutil.which("chromium"), "shots": str(BUILD / "screenshots")}
    done = subprocess.run(
        ["node", Path(__file__).parent / script, json.dumps(settings)],
        env={**os.environ, "NODE_PATH": str(MODULES)},
        capture_output=True,
        text=True,
        timeout=240,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
