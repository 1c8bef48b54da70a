#!/usr/bin/env python3
"""Check that each type of the reference, which `./run docs` makes, is used in the manual's code or in an example."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
TYPE = re.compile(r'href="(?:struct|class)[^"]*" target="_self">(\w+)')
CPP_BLOCK = re.compile(r"^```cpp\n(.*?)^```", re.DOTALL | re.MULTILINE)


def types_without_example() -> list[str]:
    types = TYPE.findall((ROOT / "build/reference/annotated.html").read_text())
    assert "Tracker" in types, "the reference lists its types in another way"
    code = [block for page in ROOT.glob("docs/*.md") for block in CPP_BLOCK.findall(page.read_text())]
    code += [source.read_text() for source in ROOT.glob("examples/**/*.?pp")]
    used = set(re.findall(r"\w+", " ".join(code)))
    return [name for name in types if name not in used]


if __name__ == "__main__":
    sys.exit("\n".join(f"{name} has no example" for name in types_without_example()) or None)
