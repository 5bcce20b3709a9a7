"""`replicate`: either paper's tables and figures beside ours."""

from playfit.errors import InputError, unknown
from playfit.papers import asymmetric_information
from playfit.papers.market_entry import replicating as market_entry
from playfit.papers.replication import Replication

PAPERS = {"market-entry": "Erev, Ert and Roth (2010)", "asymmetric-information": "Feltovich (2000)"}


def replicate(
    paper: str, *, groups: int | None = None, seed: int = 0, workers: int | None = None, progress: bool = False
) -> Replication:
    """Erev, Ert and Roth (2010) as `market-entry`, or Feltovich (2000) as `asymmetric-information`.

    The first simulates `groups` groups a game; the second, as many pairs as its paper did.
    """
    if paper not in PAPERS:
        authors = "; ".join(f"{name} is {cited}" for name, cited in PAPERS.items())
        raise InputError(f"{unknown('paper', paper, PAPERS)} {authors}.")
    if paper == "market-entry":
        return market_entry.replicate(groups=groups, seed=seed, workers=workers, progress=progress)
    if groups is not None:
        raise InputError(f"{paper} simulates as many pairs as its paper did. Leave out `groups=`.")
    return asymmetric_information.replicate(seed=seed, workers=workers, progress=progress)
