"""`discover`: the rule that people follow."""

from collections.abc import Sequence
from typing import Unpack

from threadpoolctl import threadpool_limits

from playfit.api.methods import Options, taken_by, work_of
from playfit.api.sources import Data, load_choices
from playfit.errors import InputError
from playfit.estimation.candidates import Models
from playfit.estimation.discovery.discovering import discover_rule
from playfit.estimation.likelihood.forecasting.traits import PILOT
from playfit.estimation.likelihood.settings import Heterogeneity, HoldOut, LikelihoodSettings
from playfit.games import GameLike
from playfit.models.naming import OneModel
from playfit.results.discovery import Discovery


def discover(
    data: Data,
    model: Models = None,
    *,
    game: GameLike | None = None,
    terms: OneModel | Sequence[OneModel] = (),
    most_terms: int = 10,
    heterogeneity: Heterogeneity | None = None,
    folds: int = 5,
    hold_out: HoldOut | None = None,
    cluster_by: str | None = None,
    first_round: bool | None = None,
    blocks: int | None = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> Discovery:
    """Search for a short additive rule that forecasts people's choices, with the whole search held out.

    Parameters
    ----------
    data, game
        Choices, as `load_panel` takes them.
    model
        The models to rank beside the rule. By default, `rl`, `sfp`, `ewa` and the network.
    terms
        Further terms to try: columns of the data that were known before each choice, or your own `Term`s.
    most_terms
        The most that the rule may have.
    heterogeneity
        By default there are up to three types of person. `"none"` keeps everyone alike, and `"random"` lets up to
        three weights vary between people instead, which is slower.
    folds, hold_out, cluster_by, first_round, blocks, seed, **options
        As in `compare`.

    Returns
    -------
    Discovery
        The ranking of `compare`, with the row `rule`. `text` is the rule as a model, `fit` its fit to everyone, and
        `parts["terms"]` has each term's words, equation, weight and held-out gain.

    Examples
    --------
    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> playfit.discover(play, "sfp", game="stag-hunt", folds=2).text[:13]
    'rule(forgone('
    """
    given = {name: value for name, value in locals().items() if name not in ("terms", "most_terms")}
    if most_terms not in range(1, 31):
        raise InputError(f"most_terms is {most_terms}. Give a whole number from 1 to 30.")
    if (heterogeneity, hold_out) == ("random", "rounds"):
        raise InputError("discover cannot hold out later rounds where weights are random. Leave out one of the two.")
    settings = LikelihoodSettings(draws=PILOT, **taken_by(LikelihoodSettings, given, "choices"))
    work, panel = work_of(options), load_choices(data, game, options, "discover")
    listed = list(terms) if isinstance(terms, Sequence) and not isinstance(terms, str) else [terms]
    with threadpool_limits(1):  # the folds run side by side, and small products only lose by threads of their own
        return discover_rule(panel, listed, model, int(most_terms), settings, work)
