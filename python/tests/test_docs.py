import os
import re
import subprocess
from pathlib import Path

import pytest

import trellis

ROOT = Path(__file__).parents[2]


def blocks(page: str, language: str) -> list[str]:
    found = re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert found
    return found


@pytest.fixture
def checkout(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    monkeypatch.chdir(tmp_path)
    Path("data").symlink_to(ROOT / "data")
    return tmp_path


def test_the_python_examples_run(checkout: Path) -> None:
    exec("\n".join(blocks("docs/python.md", "python")), {})
    assert (checkout / "report.html").exists()


def test_the_calibration_example_runs(checkout: Path) -> None:
    exec("\n".join(blocks("docs/calibration.md", "python")), {})
    assert (checkout / "calibration" / "hot_pixels.csv").exists()


@pytest.mark.skipif("TRELLIS_COMMAND" not in os.environ, reason="TRELLIS_COMMAND does not name the command")
def test_the_tutorial_runs(checkout: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", str(Path(os.environ["TRELLIS_COMMAND"]).parent), prepend=os.pathsep)
    subprocess.run(["bash", "-euo", "pipefail", "-c", "".join(blocks("docs/tutorial.md", "sh"))], check=True)
    assert trellis.detector("weak")["bz"] == pytest.approx(0.2)
    assert (checkout / "report.html").exists()


def test_the_readmes_code_is_from_the_first_example() -> None:
    example = (ROOT / "examples" / "1_reconstruct.cpp").read_text()
    for line in "".join(blocks("README.md", "cpp")).splitlines():
        assert line.partition("//")[0].strip() in example


def test_the_settings_file_is_read(tmp_path: Path) -> None:
    (tmp_path / "passes.toml").write_text("".join(blocks("docs/settings.md", "toml")))
    assert trellis.settings(config=tmp_path / "passes.toml")["passes"] == 2


@pytest.mark.parametrize("page", ["settings.md", "migrating.md"])
def test_the_settings_that_a_page_names_exist(page: str) -> None:
    names = re.findall(r"`([a-z]+\.[\w.]+)`", (ROOT / "docs" / page).read_text())
    keys = {name.replace(".N.", ".0.") for name in names} - {"passes.N"}
    assert keys
    assert keys <= trellis.settings().keys()
