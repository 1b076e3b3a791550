"""The manual holds together. tests/heavy/test_manual.py runs its commands."""

import re
import unittest

from tests.manual.pages import PAGES, anchors, blocks, links
from tests.support import ROOT

COMMAND = re.compile(r"^(\$ |(build/)?weir [a-z]|curl |sudo |make |scripts/|bench/)", re.MULTILINE)


class Pages(unittest.TestCase):
    maxDiff = None

    def test_every_link_leads_somewhere(self):
        broken = []
        for page in PAGES:
            for link in links(page):
                path, _, anchor = link.partition("#")
                target = (page.parent / path).resolve() if path else page
                if not re.match("https?://", link) and not (
                    target.is_relative_to(ROOT)
                    and target.exists()
                    and (not anchor or anchors(target).count(anchor) == 1)
                ):
                    broken.append(f"{page.name}: {link}")
        self.assertEqual(broken, [])

    def test_the_readme_lists_every_page(self):
        listed = {ROOT / link.partition("#")[0] for link in links(PAGES[0])}
        self.assertEqual([page.name for page in PAGES[1:] if page not in listed], [])

    def test_commands_are_in_blocks_that_get_run(self):
        hidden = [
            f"{page.name}:{block.line}"
            for page in PAGES
            for block in blocks(page)
            if block.language in ("", "bash", "shell", "console")
            and COMMAND.search(block.text)
            and "[OPTION]" not in block.text
        ]
        self.assertEqual(hidden, [], "mark these ```sh")

    def test_no_page_needs_the_outside_test_data(self):
        self.assertEqual([page.name for page in PAGES if "../shared" in page.read_text()], [])
