import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose

import trellis
from trellis import Result, Sample

BZ = 0.5


def test_each_form_has_the_tracks_values_and_errors(result: Result) -> None:
    tracks = pandas.DataFrame(result.tracks)
    local, perigee, cartesian = (
        trellis.to_local(tracks, BZ),
        trellis.to_perigee(tracks, BZ),
        trellis.to_cartesian(tracks),
    )
    assert_allclose(local["y"], tracks["d0"], atol=1e-4)
    assert_allclose(local["cov_44"], tracks["sigma_qopt"] ** 2, rtol=1e-4)
    assert_allclose(perigee["d0"], tracks["d0"], atol=1e-4)
    assert_allclose(perigee["cov_00"], tracks["sigma_d0"] ** 2, rtol=1e-4)
    assert_allclose(tracks["q"] * cartesian["pz"], np.cos(perigee["theta"]) / perigee["qop"], rtol=1e-4, atol=1e-5)
    assert_allclose(cartesian["cov_22"], tracks["sigma_z0"] ** 2, rtol=1e-4)


def test_tracks_that_head_away_from_a_frame_are_nan(result: Result) -> None:
    local = trellis.to_local(result.tracks, BZ, alpha=0)
    along = np.cos(result.tracks["phi"])
    assert np.isnan(local["y"][along < 0]).all()
    assert_allclose(local["y"][along > 0.01], result.tracks["y"][along > 0.01])


def test_covariances_are_asked_for_and_no_tracks_give_no_rows(small: Sample, result: Result) -> None:
    with pytest.raises(ValueError, match=r"output\.covariances"):
        trellis.to_cartesian(trellis.reconstruct(small.hits, "its2").tracks)
    assert len(trellis.to_perigee(pandas.DataFrame(result.tracks).head(0), BZ)["qop"]) == 0
