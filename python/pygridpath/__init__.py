"""Exact best paths through NumPy arrays, in this process or on gridpath servers.

>>> import pygridpath as gp
>>> solution = gp.Descent(objective="min").solve([[1, 2, 3], [4, 5, 6], [4, 9, 0]])
>>> solution.min
ScoredPath(total=6, cols=array([0, 1, 2]))
"""

import os as _os

from . import _core
from ._align import forced_align, monotonic_align, viterbi
from ._async import AsyncClient
from ._batch import Job, Result, solve_batch
from ._client import Client, ServerInfo
from ._errors import ErrorCode, JobError, ServerError, ServerTimeout
from ._problems import (
    Alignment,
    Booster,
    Descent,
    Harvest,
    Problem,
    Ridges,
    StepTable,
    Trellis,
    Warp,
)
from ._solutions import (
    AlignmentSolution,
    BoosterSolution,
    DescentSolution,
    HarvestSolution,
    RidgesSolution,
    RobotPath,
    ScoredPath,
    Solution,
    Span,
    TrellisSolution,
    WarpSolution,
)
from ._transcript import Timed, Timestamps, Transcript, align

__version__: str = _core.VERSION

if hasattr(_os, "register_at_fork"):
    _os.register_at_fork(after_in_child=_core.count_fork)

__all__ = [
    "Alignment",
    "AlignmentSolution",
    "AsyncClient",
    "Booster",
    "BoosterSolution",
    "Client",
    "Descent",
    "DescentSolution",
    "ErrorCode",
    "Harvest",
    "HarvestSolution",
    "Job",
    "JobError",
    "Problem",
    "Result",
    "Ridges",
    "RidgesSolution",
    "RobotPath",
    "ScoredPath",
    "ServerError",
    "ServerInfo",
    "ServerTimeout",
    "Solution",
    "Span",
    "StepTable",
    "Timed",
    "Timestamps",
    "Transcript",
    "Trellis",
    "TrellisSolution",
    "Warp",
    "WarpSolution",
    "align",
    "forced_align",
    "monotonic_align",
    "solve_batch",
    "viterbi",
]

# Pickles and tracebacks then name the package, and not a file that may move.
for _name in __all__:
    globals()[_name].__module__ = __name__
del _name
