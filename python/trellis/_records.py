"""Between tables and structured arrays of the library's own types, which its analysis works on."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._parameters import covariance_names
from ._tables import Table, columns_of, exact_integers

Records = NDArray[np.void]

PARTICLE, VERTEX = _core.DECAY["parent"], _core.DECAY["vertex"]
STATE_COVARIANCE, MASS_COVARIANCE = covariance_names(5), covariance_names(6)[15:]
VERTEX_COVARIANCE = ("sigma_x", "cov_xy", "sigma_y", "cov_xz", "cov_yz", "sigma_z")  # as a lower triangle
OUTER_STATE = tuple(f"outer_{name}" for name in ("x", "y", "z", "phi", "tan_lambda", "qopt"))
OUTER_COVARIANCE = [f"outer_{name}" for name in STATE_COVARIANCE]


def rows_with(ids: ArrayLike, column: NDArray[Any], name: str) -> NDArray[np.intp]:
    """The row of each of some ids in a column of unique ones."""
    wanted = np.atleast_1d(ids)
    if wanted.ndim != 1 or wanted.dtype.kind not in "iuf":
        raise TypeError(f"expected a list of the numbers in the column '{name}'")
    kind = np.uint64 if column.dtype.kind == "u" else np.int64
    wanted, order = exact_integers(name, wanted, kind), np.argsort(column)
    if wanted.size and not (known := np.isin(wanted, column)).all():
        raise ValueError(f"no row has the {name} {wanted[~known][0]}")
    return order[np.searchsorted(column, wanted, sorter=order)]


def _set_state(state: Records, parameters: list[NDArray[Any]], covariance: list[NDArray[Any]]) -> None:
    for name, column in zip(("x", "y", "z", "phi", "tan_lambda", "q_over_pt"), parameters, strict=True):
        state[name] = column
    state["covariance"] = np.column_stack(covariance)


def _set_time(records: Records, columns: Table) -> None:
    records["time"]["begin"], records["time"]["end"] = columns.get("t_min", 0), columns.get("t_max", 0)


def track_records(tracks: Any) -> Records:
    """They have no vertex yet."""
    required = ("x", "y", "z0", "phi", "eta", "q", "pt", "d0", "mass", "layers", *OUTER_STATE)
    c = columns_of(tracks, "tracks", required, (*STATE_COVARIANCE, *OUTER_COVARIANCE, "t_min", "t_max"))
    if not c.keys() >= {*STATE_COVARIANCE, *OUTER_COVARIANCE}:
        raise ValueError("the tracks have no covariances; reconstruct them with the setting output.covariances")
    records = np.zeros(len(c["x"]), _core.TRACK)
    at_beam = [c["x"], c["y"], c["z0"], c["phi"], np.sinh(c["eta"]), c["q"] / c["pt"]]
    _set_state(records["at_beam"], at_beam, [c[name] for name in STATE_COVARIANCE])
    _set_state(records["outermost"], [c[name] for name in OUTER_STATE], [c[name] for name in OUTER_COVARIANCE])
    records["d0"], records["mass"], records["vertex"] = c["d0"], c["mass"], -1
    records["layers"] = exact_integers("layers", c["layers"], np.uint64)
    _set_time(records, c)
    return records


def vertex_records(vertices: Any) -> Records:
    """Errors that the table lacks are 0, so that it may hold plain points."""
    optional = (*VERTEX_COVARIANCE, "chi2", "sum_pt2", "n_tracks", "t_min", "t_max")
    c = columns_of(vertices, "vertices", ("x", "y", "z"), optional)
    records = np.zeros(len(c["x"]), VERTEX)
    for name in ("x", "y", "z", "chi2", "sum_pt2"):
        records[name] = c.get(name, 0)
    for i, name in enumerate(VERTEX_COVARIANCE):
        records["covariance"][:, i] = c.get(name, 0) ** (2 if name.startswith("sigma") else 1)
    records["contributors"] = c.get("n_tracks", 0)
    _set_time(records, c)
    return records


def particle_records(particles: Any) -> Records:
    required = ("x", "y", "z", "phi", "eta", "q", "pt", "mass", *STATE_COVARIANCE, *MASS_COVARIANCE)
    try:
        c = columns_of(particles, "particles", required)
    except ValueError as error:
        raise ValueError(f"{error}; Analysis.particles makes them from tracks") from None
    records = np.zeros(len(c["x"]), PARTICLE)
    parameters = [c["x"], c["y"], c["z"], c["phi"], np.sinh(c["eta"]), np.where(c["q"] == 0, 1, c["q"]) / c["pt"]]
    _set_state(records["state"], parameters, [c[name] for name in STATE_COVARIANCE])
    records["charge"], records["mass"] = exact_integers("q", c["q"], np.int16), c["mass"]
    records["mass_covariance"] = np.column_stack([c[name] for name in MASS_COVARIANCE])
    return records


def only_where(valid: NDArray[np.bool_], table: Table) -> Table:
    """The other rows get NaN, or 0 in a column of integers."""
    blank = {name: np.array(np.nan if c.dtype.kind == "f" else 0).astype(c.dtype) for name, c in table.items()}
    return {name: np.where(valid, column, blank[name]) for name, column in table.items()}


def plain_table(records: Records) -> Table:
    return {name: records[name] for name in records.dtype.names or ()}


@np.errstate(divide="ignore", invalid="ignore")  # in rows without a particle
def momentum_table(particles: Records) -> Table:
    state = particles["state"]
    pt = np.maximum(np.abs(particles["charge"]), 1).astype(np.float32) / np.abs(state["q_over_pt"])
    px, py, pz = pt * np.cos(state["phi"]), pt * np.sin(state["phi"]), pt * state["tan_lambda"]
    return {"pt": pt, "eta": np.arcsinh(state["tan_lambda"]), "phi": state["phi"], "px": px, "py": py, "pz": pz}


@np.errstate(invalid="ignore")
def particle_table(particles: Records) -> Table:
    state, with_mass = particles["state"], particles["mass_covariance"]
    table = {"q": particles["charge"], "mass": particles["mass"], "sigma_mass": np.sqrt(with_mass[:, -1])}
    table |= momentum_table(particles) | {axis: state[axis] for axis in "xyz"}
    return table | dict(zip(covariance_names(6), [*state["covariance"].T, *with_mass.T], strict=True))


@np.errstate(invalid="ignore")
def vertex_table(vertices: Records) -> Table:
    table = {axis: vertices[axis] for axis in "xyz"}
    for name, column in zip(VERTEX_COVARIANCE, vertices["covariance"].T, strict=True):
        table[name] = np.sqrt(column) if name.startswith("sigma") else column
    return table | {"chi2": vertices["chi2"], "n_tracks": vertices["contributors"]}
