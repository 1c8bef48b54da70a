from pathlib import Path

import pytest

import trellis


@pytest.fixture(scope="session")
def folder() -> Path:
    return Path(__file__).parents[2] / "data" / "its2-pp"


@pytest.fixture(scope="session")
def sample(folder: Path) -> trellis.Sample:
    return trellis.read_sample(folder)


@pytest.fixture(scope="session")
def result(sample: trellis.Sample) -> trellis.Result:
    return trellis.reconstruct(sample.hits, sample.detector, settings={"output.covariances": True})


@pytest.fixture(scope="session")
def small() -> trellis.Sample:
    return trellis.simulate("its2", dn_deta=20)
