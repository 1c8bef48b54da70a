"""Finds and fits the tracks and vertices of charged particles. Units are mm, GeV, T, ns and rad."""

from ._acts import read_acts, read_colliderml
from ._analysis import MASSES, Analysis
from ._calibration import Calibration, calibrate, read_calibration
from ._core import InputError, OutputError
from ._detector import detector, detectors
from ._events import read_hits
from ._files import read_result, write_parquet, write_result, write_root
from ._parameters import to_cartesian, to_local, to_perigee
from ._sample import Sample, read_sample, simulate, with_clusters, write_sample
from ._scoring import Matching, match, score, score_bins
from ._study import Study, study
from ._tables import Table
from ._tracker import Result, Tracker, cluster, reconstruct, settings
from ._widths import vector_width

__all__ = [
    "MASSES",
    "Analysis",
    "Calibration",
    "InputError",
    "Matching",
    "OutputError",
    "Result",
    "Sample",
    "Study",
    "Table",
    "Tracker",
    "calibrate",
    "cluster",
    "detector",
    "detectors",
    "match",
    "read_acts",
    "read_calibration",
    "read_colliderml",
    "read_hits",
    "read_result",
    "read_sample",
    "reconstruct",
    "score",
    "score_bins",
    "settings",
    "simulate",
    "study",
    "to_cartesian",
    "to_local",
    "to_perigee",
    "vector_width",
    "with_clusters",
    "write_parquet",
    "write_result",
    "write_root",
    "write_sample",
]
