"""Runs the flows in this folder in headless Chromium."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.heavy.npm import node_modules
from tests.support import BUILD, missing


def run_flows(script, **settings):
    """Screenshots go to the build's folder, in screenshots/."""
    if not shutil.which("chromium"):
        missing("chromium")
    modules = node_modules("build-browser", "playwright-core@1.66.1")
    settings |= {"chromium": shutil.which("chromium"), "shots": str(BUILD / "screenshots")}
    done = subprocess.run(
        ["node", Path(__file__).parent / script, json.dumps(settings)],
        env={**os.environ, "NODE_PATH": str(modules)},
        capture_output=True,
        text=True,
        timeout=240,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
