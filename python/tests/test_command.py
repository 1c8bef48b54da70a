import importlib.metadata
import os
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import trellis

SCRIPT = Path(sysconfig.get_path("scripts")) / "trellis"


@pytest.mark.parametrize("command", [[SCRIPT], [sys.executable, "-m", "trellis"]])
def test_the_command_has_the_version_of_the_package(command: list[str | Path]) -> None:
    version = subprocess.check_output([*command, "--version"], text=True)
    assert version.startswith(f"trellis {importlib.metadata.version('trellis')} (Kokkos")


@pytest.mark.parametrize(("arguments", "status"), [(["reco", "absent", "-o", "result"], 1), (["reco", "--typo"], 2)])
def test_a_failure_has_its_status_and_no_traceback(arguments: list[str], status: int, tmp_path: Path) -> None:
    outcome = subprocess.run([SCRIPT, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert outcome.returncode == status
    assert outcome.stderr
    assert "Traceback" not in outcome.stderr


def test_a_path_need_not_be_unicode(tmp_path: Path) -> None:
    sample = tmp_path / os.fsdecode(b"caf\xe9")
    subprocess.run([SCRIPT, "simulate", "--detector", "its2", "-o", sample], check=True, capture_output=True)
    assert (sample / "hits.csv.gz").exists()


def test_an_interrupt_ends_the_command(tmp_path: Path) -> None:
    settings = tmp_path / "settings.toml"
    os.mkfifo(settings)
    # A job in the background would hand down that interrupts are ignored.
    process = subprocess.Popen(
        [SCRIPT, "config", "--config", settings], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    with settings.open("w"):  # waits until the command reads it
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == -signal.SIGINT


def test_the_advice_for_a_missing_layout_is_for_pip(tmp_path: Path) -> None:
    detector = trellis.detector("its2")
    outermost = detector["layers"][-1]
    detector["layers"] = [
        outermost | {"radius": 20 * i, "r_min": 20 * i - 1, "r_max": 20 * i + 1} for i in range(2, 22)
    ]
    sample = trellis.simulate(detector, dn_deta=2)
    with pytest.raises(ValueError, match="pip install"):
        trellis.reconstruct(sample.hits, sample.detector)
    trellis.write_sample(sample, tmp_path / "sample")
    outcome = subprocess.run([SCRIPT, "reco", "sample", "-o", "result"], cwd=tmp_path, capture_output=True, text=True)
    assert "pip install" in outcome.stderr
