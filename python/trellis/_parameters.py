"""Tracks at the beam line in the parameters of other programs. They need the setting `output.covariances`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._tables import Table, columns_of

STATE_COLUMNS = ("x", "y", "z0", "phi", "eta", "q", "pt", "d0")


def covariance_names(size: int) -> list[str]:
    return [f"cov_{row}{column}" for row in range(size) for column in range(row + 1)]


def _states(tracks: Any) -> NDArray[np.float32]:
    """A row for each track: its TrackState, and then its d0."""
    covariance = covariance_names(5)
    columns = columns_of(tracks, "tracks", STATE_COLUMNS, covariance)
    if not columns.keys() >= set(covariance):
        raise ValueError("the tracks have no covariances; reconstruct them with the setting output.covariances")
    x, y, z, phi, eta, q, pt, d0 = (columns[name] for name in STATE_COLUMNS)
    numbers = [x, y, z, phi, np.sinh(eta), q / pt, *(columns[name] for name in covariance), d0]
    return np.column_stack(numbers).astype(np.float32)


def _table(rows: NDArray[np.float32], fixed: list[str], measured: list[str]) -> Table:
    return dict(zip([*fixed, *measured, *covariance_names(len(measured))], rows.T.copy(), strict=True))


def to_local(tracks: Any, bz: float, alpha: ArrayLike | None = None) -> Table:
    """O2's `alpha` and `x`; then `y`, `z`, `sin_phi`, `tan_lambda` and `qopt`, with their `cov_00` to `cov_44`.

    The frame is turned by `alpha`, or else by each track's phi. A track that does not head towards its +x gets NaN.
    """
    states = _states(tracks)
    states[:, -1] = states[:, STATE_COLUMNS.index("phi")] if alpha is None else alpha
    return _table(_core.to_local(states, bz), ["alpha", "x"], ["y", "z", "sin_phi", "tan_lambda", "qopt"])


def to_perigee(tracks: Any, bz: float) -> Table:
    """`d0`, `z0`, `phi`, `theta` and `qop` about the beam line, with their `cov_00` to `cov_44`."""
    return _table(_core.to_perigee(_states(tracks), bz), [], ["d0", "z0", "phi", "theta", "qop"])


def to_cartesian(tracks: Any) -> Table:
    """`x`, `y`, `z`, `px`, `py` and `pz`, with their `cov_00` to `cov_55`."""
    return _table(_core.to_cartesian(_states(tracks)), [], ["x", "y", "z", "px", "py", "pz"])
