"""The manual's pages, as blocks, headings and links."""

import re
from dataclasses import dataclass

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCED = re.compile(
    r"^(?: *<!-- (?P<mark>not run|until): (?P<remark>[^\n]+) -->\n)?"
    r"(?P<indent> *)```(?P<language>\w*)\n(?P<text>.*?)^ *```\n",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Block:
    line: int
    language: str
    text: str
    excuse: str | None
    until: str | None
    output: str | None = None


def blocks(page):
    text, found, end = page.read_text(), [], 0
    for match in FENCED.finditer(text):
        body = re.sub(f"(?m)^{match['indent']}", "", match["text"])
        if found and match["language"] == "text" and not text[end : match.start()].strip():
            found[-1].output = body
        remark = {match["mark"]: match["remark"]}
        line = text.count("\n", 0, match.start("text"))
        found.append(
            Block(line, match["language"], body, remark.get("not run"), remark.get("until"))
        )
        end = match.end()
    return found


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def links(page):
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
