"""`replicate`: either paper's tables and figures beside ours."""

from playfit.errors import InputError, unknown
from playfit.papers import asymmetric_information
from playfit.papers.market_entry import replicating as market_entry
from playfit.papers.replication import Replication

PAPERS = {"market-entry": "Erev, Ert and Roth (2010)", "asymmetric-information": "Feltovich (2000)"}


def replicate(
    paper: str, *, groups: int | None = None, seed: int = 0, workers: int | None = None, progress: bool = False
) -> Replication:
    """Reproduce a paper's tables and figures, beside the published ones.

    Parameters
    ----------
    paper
        `"market-entry"` for Erev, Ert and Roth (2010), or `"asymmetric-information"` for Feltovich (2000).
    groups
        For the first, how many groups play each game; 8,000 by default. The second simulates as many pairs as its paper
        did.
    seed
        One seed gives one result.
    workers, progress
        Work options, as in `compare`.

    Returns
    -------
    Replication
        A row for each figure, with the columns `part`, `item`, `paper`, `ours` and `note`. Its `parts` are the paper's
        tables and figures.

    Examples
    --------
    >>> paper = playfit.replicate("market-entry", groups=256)
    >>> "table-4" in paper.parts
    True
    """
    if paper not in PAPERS:
        authors = "; ".join(f"{name} is {cited}" for name, cited in PAPERS.items())
        raise InputError(f"{unknown('paper', paper, PAPERS)} {authors}.")
    if paper == "market-entry":
        return market_entry.replicate(groups=groups, seed=seed, workers=workers, progress=progress)
    if groups is not None:
        raise InputError(f"{paper} simulates as many pairs as its paper did. Leave out `groups=`.")
    return asymmetric_information.replicate(seed=seed, workers=workers, progress=progress)
