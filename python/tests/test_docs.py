import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def test_the_examples_in_the_docs_run(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    Path("data").symlink_to(ROOT / "data")
    exec("\n".join(examples), {})
    assert Path("report.html").exists()
