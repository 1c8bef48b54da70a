"""A self-contained HTML report of one result, or of several overlaid. It needs matplotlib."""

from .page import make_figures, write_report
from .run import Run

__all__ = ["Run", "make_figures", "write_report"]
