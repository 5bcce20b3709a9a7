"""The independent tasks of a long run: folds, bootstraps, grids and replications."""

from playfit.tasks.work import Work, WorkOptions

__all__ = ["Work", "WorkOptions"]
