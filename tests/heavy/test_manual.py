"""Every command of the manual runs, and prints what the page shows."""

import re
import shutil
import unittest

from tests.manual.pages import PAGES, blocks
from tests.manual.reader import HERE, Reader
from tests.support import missing

TOOLS = ("curl", "dot", "rdfproc")


class Commands(unittest.TestCase):
    maxDiff = None

    def follow(self, page):
        steps = [block for block in blocks(page) if block.language == "sh" and not block.excuse]
        for tool in TOOLS:
            if not shutil.which(tool) and any(re.search(rf"\b{tool}\b", s.text) for s in steps):
                missing(tool)
        with Reader() as reader:
            reader.type("weir serve")
            if (setup := HERE / "setup" / f"{page.stem}.sh").exists():
                reader.type(setup.read_text())
            for step in steps:
                output = reader.type(step.text, step.until)
                if step.output is not None:
                    self.assertEqual(output, reader.localised(step.output), f"line {step.line}")


for each in PAGES:
    if any(block.language == "sh" and not block.excuse for block in blocks(each)):
        setattr(Commands, f"test_{each.stem}", lambda self, page=each: self.follow(page))
