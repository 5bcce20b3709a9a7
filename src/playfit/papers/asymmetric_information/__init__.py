"""Feltovich (2000), on learning in asymmetric-information games: its tables and figures beside ours."""

from playfit.papers.asymmetric_information.replicating import replicate

__all__ = ["replicate"]
