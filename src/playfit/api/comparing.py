"""`compare`, on people's choices or on studies."""

from collections.abc import Mapping, Sequence
from typing import Unpack

from playfit.api.methods import Options, taken_by, work_of
from playfit.api.sources import Data, load_data
from playfit.data.panel import Panel
from playfit.estimation.candidates import Models
from playfit.estimation.comparison.comparing import compare_choices
from playfit.estimation.likelihood.settings import Heterogeneity, HoldOut, LikelihoodSettings
from playfit.games import GameLike
from playfit.results.rankings import Comparison


def compare(
    data: Data,
    model: Models = None,
    *,
    game: GameLike | None = None,
    all_models: bool = False,
    heterogeneity: Heterogeneity | None = None,
    random: str | Sequence[str] | None = None,
    correlated: bool = False,
    covariates: Mapping[str, str] | None = None,
    folds: int = 5,
    hold_out: HoldOut | None = None,
    cluster_by: str | None = None,
    first_round: bool | None = None,
    from_round: int | None = None,
    blocks: int | None = None,
    starts: int | None = None,
    draws: int | None = None,
    samples: int | None = None,
    paths: int | None = None,
    groups: int | None = None,
    weights: Sequence[float] | None = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> Comparison:
    """Fit several models, and rank them on data held out of their fits.

    On choices, inertia and the base rates always take part, and a second ranking sets each fitted model's simulated
    paths against the observed ones. If the network `rnn` takes part, the column `completeness` has each model's share
    of the way from the base rates to the network.

    Parameters
    ----------
    data
        Choices, as `load_panel` takes them; or a study, as `load_study` takes it; or a list of studies.
    model
        The models. By default, choices get a short list that suits the game, with the network and without random
        coefficients, and a study gets all the models that apply.
    game
        The game in which the choices were made. A `Panel` has its own.
    all_models
        Choices: fit every built-in model that applies, in place of the short list.
    heterogeneity, cluster_by, first_round, from_round, starts
        Choices: as in `fit`.
    random, correlated, covariates
        Choices: as in `fit`, for each model that has those parameters. The other models are fitted as usual.
    folds
        How many parts the data are divided into. Each is scored by a fit to the others.
    hold_out
        Choices: whether the folds divide the independent `"units"` (the default) or the `"games"`. With
        `"rounds"` there are no folds: the first 70% of each person's rounds are fitted, and the rest scored. A study's
        folds divide its conditions.
    blocks
        Choices: how many blocks the paths of the second ranking have; 5 by default.
    draws, samples
        Choices: as in `fit`, but with 256 draws by default.
    paths, groups, weights
        For studies, and choices that are treated as one: as in `fit`.
    seed
        One seed gives one result.
    **options
        The reading options of `load_panel`, and the work options below. These say where the work runs, and never change
        a result.

    Other Parameters
    ----------------
    workers : int
        Threads to use. By default, one for each core.
    progress : bool
        Show a progress bar and, on choices, each model's score as it finishes, on standard error.
    executor : concurrent.futures.Executor
        Run the tasks on this executor, or on a Dask `Client`. A process pool must spawn its processes.
    cluster : str
        The address of a Dask scheduler on which to run the tasks.
    checkpoints : str or path
        A folder that keeps finished tasks, so that an interrupted run resumes.

    Returns
    -------
    Comparison
        A row for each model, the best first. `parts["estimates"]` has the fits to all the data, and
        `parts["shortfall"]` says where the best model forecasts worse than the network.

    Examples
    --------
    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> ranking = playfit.compare(play, "sfp", game="stag-hunt", heterogeneity="none", folds=2)
    >>> sorted(ranking.table["model"])
    ['base_rate', 'inertia', 'sfp']
    """
    given = dict(locals())
    work, loaded = work_of(options), load_data(data, game, options, paths)
    if isinstance(loaded, Panel):
        return compare_choices(loaded, model, taken_by(LikelihoodSettings, given, "choices"), all_models, work)
    from playfit.estimation.moments.comparing import compare_studies

    if hold_out == "games":  # which is what a study's folds hold out in any case
        del given["hold_out"]
    return compare_studies(loaded, model, work=work, **taken_by(compare_studies, given, "a study"))
