"""What a panel shows before any model: its design, statistics by block, regularities and dynamics."""

from playfit.describing.blocks import statistics_by_block, statistics_by_unit
from playfit.describing.description import describe
from playfit.describing.regularities import regularities
from playfit.describing.trajectories import dynamics
from playfit.results.dynamics import Dynamics
from playfit.results.play import Description

__all__ = [
    "Description",
    "Dynamics",
    "describe",
    "dynamics",
    "regularities",
    "statistics_by_block",
    "statistics_by_unit",
]
