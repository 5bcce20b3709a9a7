from .blocks import statistics_by_block as statistics_by_block
from .blocks import statistics_by_unit as statistics_by_unit
from .description import describe as describe
from .trajectories import dynamics as dynamics
