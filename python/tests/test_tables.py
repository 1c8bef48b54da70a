from pathlib import Path

import numpy as np
import pandas
import pytest

import trellis


def test_an_index_of_ids_is_a_column(small: trellis.Sample, tmp_path: Path) -> None:
    hits = pandas.DataFrame(small.hits).drop(columns="hit_id")
    rows = trellis.reconstruct(hits, small.detector).hit_ids
    hits.index = pandas.RangeIndex(1000, 1000 + len(hits), name="hit_id")
    hits.to_parquet(tmp_path / "hits.parquet")
    for given in (hits, hits.set_index("layer", append=True), trellis.read_hits(tmp_path / "hits.parquet")):
        np.testing.assert_equal(trellis.reconstruct(given, small.detector).hit_ids, rows + 1000)


def test_masked_hits_are_refused(small: trellis.Sample) -> None:
    with pytest.raises(ValueError, match="'x' of the hits has masked values"):
        trellis.reconstruct(small.hits | {"x": np.ma.masked_less(small.hits["x"], 0)}, small.detector)


def test_a_blank_error_is_the_layers(small: trellis.Sample) -> None:
    blank = small.hits | {"sigma_u": np.full(len(small.hits["x"]), np.nan)}
    np.testing.assert_equal(*(trellis.reconstruct(hits, small.detector).tracks for hits in (blank, small.hits)))


@pytest.mark.parametrize(("ours", "theirs"), [("rof", "frame"), ("hit_id", "hitID")])
def test_a_misnamed_column_gets_a_warning(small: trellis.Sample, ours: str, theirs: str) -> None:
    with pytest.warns(RuntimeWarning, match=f"'{theirs.lower()}' of the hits is not used, and they have no '{ours}'"):
        trellis.reconstruct(pandas.DataFrame(small.hits).rename(columns={ours: theirs}), small.detector)
