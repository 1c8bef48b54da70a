#!/usr/bin/env python3
"""Check that the links in the manual, and the mentions of its pages in the code, lead to a file and a heading."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parents[2]
FENCED_CODE = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)
LINK = re.compile(r"\]\((?!\w+:)([^)\s]+)\)")  # not those to other sites
MENTION = re.compile(r"\bdocs/[\w-]+\.md(?:#[\w-]+)?")


def prose_of(page: Path) -> str:
    return FENCED_CODE.sub("", page.read_text())


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them from the headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in HEADING.findall(prose_of(page))}


def leads_somewhere(link: str, folder: Path, source: Path) -> bool:
    name, _, anchor = link.partition("#")
    target = folder / name if name else source
    return target.exists() and (not anchor or anchor in anchors_of(target))


def broken_links() -> Iterator[str]:
    listing = ["git", "ls-files", "*.md", "*.[ch]pp", "*.py", ":!test/release/0.1"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).splitlines():
        source = ROOT / name
        if source.suffix == ".md":
            folder, links = source.parent, LINK.findall(prose_of(source))
        else:
            folder, links = ROOT, MENTION.findall(source.read_text())
        yield from (f"{name}: {link} leads nowhere" for link in links if not leads_somewhere(link, folder, source))


if __name__ == "__main__":
    sys.exit("\n".join(broken_links()) or None)
