"""What a panel shows before any model: its design, statistics by block and behavioural regularities."""

from playfit.describing.blocks import statistics_by_block, statistics_by_unit
from playfit.describing.description import Description, describe
from playfit.describing.regularities import regularities

__all__ = ["Description", "describe", "regularities", "statistics_by_block", "statistics_by_unit"]
