"""Run with the Python of a bare environment that has a repaired wheel. It must need only what every Linux has."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import trellis

SAMPLE = Path(__file__).parents[2] / "data" / "its2-pp"
SYSTEM_LIBRARIES = {"libc", "libdl", "libgcc_s", "libm", "libpthread", "librt", "libstdc++", "libz"}


def check_libraries() -> None:
    package = Path(trellis.__file__).resolve().parent
    extensions = sorted(package.glob("*.so"))
    assert extensions
    for extension in extensions:
        listing = subprocess.check_output(["ldd", extension], text=True)
        for name, file in re.findall(r"(\S+?)\.so\S* => (\S+)", listing):
            is_own = Path(file).resolve().parent == package.with_name("trellis.libs")
            assert is_own or name in SYSTEM_LIBRARIES, f"{extension.name} loads {name} from {file}"


def check_main_job() -> None:
    sample = trellis.read_sample(SAMPLE)
    with tempfile.TemporaryDirectory() as folder:
        written = Path(folder) / "result"
        subprocess.run([Path(sys.prefix) / "bin" / "trellis", "reco", SAMPLE, "-o", written], check=True)
        for result in trellis.read_result(written), trellis.reconstruct(sample.hits, sample.detector):
            assert trellis.score(sample, result)["efficiency"] > 0.98


if __name__ == "__main__":
    check_libraries()
    check_main_job()
