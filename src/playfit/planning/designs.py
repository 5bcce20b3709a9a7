"""`power`: the size and the payoffs with which an experiment will show what it is meant to."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Unpack

import numpy as np

from playfit.api.sources import refuse
from playfit.api.trust import model_notes
from playfit.data.conditions import Conditions, changed, conditions_of, named_by_values, settings_of
from playfit.describing.contrasts import Contrast, Test
from playfit.errors import InputError
from playfit.estimation.candidates import candidates
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.games import GameLike, load_game
from playfit.models.naming import ModelLike, role_models_of_each
from playfit.planning.criteria import Criterion, outlooks
from playfit.planning.detection import LASTING, PLAUSIBLE, Detection, usual_statistic
from playfit.planning.experiments import Experiment
from playfit.planning.precision import Precision
from playfit.planning.search import searched
from playfit.planning.separation import TellingApart
from playfit.planning.sizes import Sizes
from playfit.planning.slopes import COLUMN, CovariateOf, Slopes
from playfit.report.result import Result
from playfit.results.planning import Power, Separation
from playfit.tasks import Work, WorkOptions


def power(
    game: GameLike,
    model: ModelLike | Iterable[ModelLike] | None = None,
    *,
    statistic: str | None = None,
    versus: Mapping[str, object] | None = None,
    contrast: str | Sequence[str] | None = None,
    same_people: bool = False,
    groups: int | Sequence[int] | None = None,
    rounds: int | Sequence[int] | None = None,
    pools: int | Sequence[int] | None = None,
    costs: Mapping[str, float] | None = None,
    budget: float | None = None,
    block: tuple[int, int] | None = None,
    test: Test | None = None,
    alpha: float = 0.05,
    target: float = 0.8,
    replications: int | None = None,
    lasting: float | None = None,
    estimate: Mapping[str, float] | None = None,
    search: Mapping[str, Sequence[float]] | None = None,
    where: str | None = None,
    spreads: Mapping[str, float] | None = None,
    slopes: Mapping[str, float] | None = None,
    covariate_of: CovariateOf | None = None,
    parameters: Mapping[str, object] | None = None,
    protocol: Mapping[str, object] | None = None,
    conditions: Conditions | None = None,
    seed: int = 0,
    **work: Unpack[WorkOptions],
) -> Power:
    """The power of an experiment to find a treatment effect, to pin down a parameter or to tell two models apart.

    Parameters
    ----------
    game
        The game, as `load_game` takes it.
    model
        One model or several; by default a few plausible ones. Two are told apart, unless `statistic` or `contrast` is
        given.
    statistic, block, test
        What is tested, as `predict` names it: by default the first decision's mean, or the rate of the second of two
        actions. A part of the rounds is (number, of how many). The test is `"t"` (the default) or `"mann-whitney"`.
    versus
        Short for two `conditions`: the game as it is, and with these values.
    contrast
        The combination of the conditions' means to test, or several. By default, each condition against the first.
    same_people
        Whether everyone plays all the conditions, in balanced orders. `groups` is then the number in all.
    groups, rounds, pools
        The numbers of groups a condition, the lengths and the sizes of matching pools to try.
    costs, budget
        A person's `fee`, the pay for a `point` and the `seats` in a session; and the most that all may be paid.
    alpha, target, replications
        The level of all the tests together, the power wanted, and the experiments of each size (4,000; for a
        slope, 100).
    lasting
        The least correlation between two rounds of a unit. By default it is that of a fit's data, 0.4 for `default`
        and the plausible models, and 0 for any other.
    estimate
        By parameter of the model, how far away a value is from which a fit should tell it.
    search, where
        By parameter of the game, the lowest and highest value to search; and a formula that the values must pass.
    slopes, covariate_of
        Make people differ with a covariate, as in `recover`, and test the first of these slopes.
    parameters, protocol, conditions, spreads
        The games that are played, and how much people differ, as in `predict`.
    seed
        One seed gives one result.
    **work
        The work options of `compare`.

    Returns
    -------
    Power
        A row for each design, model, test and size. The part `design` has the conditions, `means` the statistic in
        each, and `search` the values tried. `settings["analysis"]` is the command that tests the statistic in data.

    Examples
    --------
    >>> designs = playfit.power("stag-hunt", "sfp", versus={"stag": 8}, groups=12, rounds=20, replications=200)
    >>> print(designs.table["power"].max() > 0.8)
    True
    """
    if not (0 < alpha < 0.5 and 0.5 <= target < 1):
        raise InputError("give `alpha=` between 0 and 0.5, and `target=` of at least 0.5 and less than 1.")
    if (versus and conditions is not None) or (where and not search):
        raise InputError("give `versus=` or `conditions=` and not both, and `where=` only with `search=`.")
    game = load_game(game, parameters, protocol)
    if same_people and game.protocol.carry_over is None:
        game, protocol = game.with_protocol({"carry_over": True}), {**(protocol or {}), "carry_over": True}
    tried = {name: own for name, values in {"rounds": rounds, "pool": pools}.items() if (own := _several(values))}
    if game.protocol.continuation and "rounds" in tried:
        raise InputError("the matches of this game have random lengths, so leave out `rounds=`.")
    variants = [dict(zip(tried, values, strict=True)) for values in product(*tried.values())]
    notes = conditions_of(game, conditions, [*(parameters or ()), *tried, *(search or ())])[2]

    def planned(variant: Mapping[str, object], values: Mapping[str, object]) -> Experiment:
        own = (game.with_protocol(variant) if variant else game).with_parameters(values)
        games = {"first": own, "second": changed(own, versus)} if versus else conditions_of(own, conditions)[0]
        return Experiment(games, same_people, {**values, **variant})

    first = planned(variants[0], {})
    if model is None:
        playing, left_out = candidates(None, [game], first.checked, usual=PLAUSIBLE)
        model = playing.values() or PLAUSIBLE  # if none can play, the first will say why
        notes, lasting = notes + left_out, LASTING if lasting is None else lasting
    truths = role_models_of_each(model, game)
    role_models_of_each(truths, game, spreads)  # which refuses a parameter that none has
    testing = {"statistic": statistic, "contrast": contrast, "same_people": same_people, "block": block, "test": test}
    criterion: Criterion
    replications = (100 if slopes else 4_000) if replications is None else replications
    if not (2 if slopes else 100) <= replications <= 50_000:
        raise InputError("give `replications=` from 100 to 50,000, or from 2 for a slope.")
    if (sloped := Slopes.checked(slopes, covariate_of, truths)) or estimate:
        refuse("an estimate or a slope", **testing, lasting=lasting)
        gaps = estimate or {f"{name}:{COLUMN}": slope for name, slope in [*(slopes or {}).items()][:1]}
        differ = spreads or any(own.spreads.any() for e in truths if e.population for own in e.population.player_types)
        settings = LikelihoodSettings(None if differ else "none", covariates=sloped.formulas if sloped else None)
        criterion = Precision(alpha / len(gaps), target, spreads, gaps, settings, sloped)
    elif len(truths) == 2 and not (statistic or contrast or lasting is not None):
        refuse("two models to tell apart, which is what two without `statistic=` are", **testing)
        if search:
            refuse("a search for the game that tells two models apart", conditions=conditions, versus=versus)
        settings = LikelihoodSettings(None if spreads else "none", searches_once=True)
        criterion = TellingApart(alpha, target, spreads, truths, settings)
    else:
        tests, block = Contrast.among(list(first.games), contrast, test), block or (1, 1)
        statistic = statistic or usual_statistic(*first.games.values())
        criterion = Detection(alpha / len(tests), target, spreads, statistic, tests, block, replications, lasting)

    parts, best, is_ranking = {}, {}, isinstance(criterion, TellingApart)
    sizes = Sizes(_several(groups), costs or {}, budget, target, is_ranking, bool(sloped))
    with Work(**work).in_stages() as stages:
        if search:
            judge = partial(outlooks, criterion, truths, stages, 0.25)
            points = searched(partial(planned, variants[0]), search, where, judge, seed)
            parts["search"] = Result(title="The values tried, of which the best are flattered", table=points)
            best = {name: float(points[name][0]) for name in search}
        experiments = [planned(each, best) for each in variants]
        experiments = [alone for each in experiments for alone in each.apart()] if is_ranking else experiments
        listed, found = list(map(sizes.listed, experiments)), outlooks(criterion, truths, stages, 1, experiments, seed)
        if sloped and isinstance(criterion, Precision):
            for (place, experiment), (at, truth) in product(enumerate(experiments), enumerate(truths)):
                curve = criterion.refitted(truth, experiment, listed[place], replications, seed, stages)
                found[place][at] = found[place][at]._replace(curves=[curve])
    table, chosen = sizes.table(experiments, found, listed)
    shown = planned(variants[0], best) if is_ranking else experiments[chosen]
    design = settings_of(shown.games).infer_objects().reset_index(names="condition")
    parts["design"] = Result(title="The conditions", table=design)
    provenance = {"game": game.source, "seed": seed, "alpha": alpha, "target": target, "spreads": spreads}
    if isinstance(criterion, Detection):
        parts["means"] = criterion.means(found[chosen])
        held = {name: value for name, value in {**(parameters or {}), **best}.items() if name not in (versus or ())}
        chance = shown.game.protocol.continuation  # which decides how blocks are cut
        lengths = {"continuation": chance.text} if chance else {}
        command = criterion.command(game.source, held, {**(protocol or {}), **variants[chosen], **lengths})
        provenance |= {"statistic": statistic, "test": test or "t", "replications": replications, "analysis": command}
    return (Separation.ranked if is_ranking else Power)(
        target=target,
        title=f"{game.name}: power to {criterion.aim}, if people follow {' or '.join(each.label for each in truths)}",
        table=table,
        notes=(*criterion.notes(shown, truths), sizes.note, *notes, *model_notes(truths, shown.games)),
        settings=provenance,
        parts=parts,
        same_people=same_people,
        condition_names=named_by_values(first.games) if is_ranking else {},  # a contrast and the data use their own
    )


def _several(counts: int | Sequence[int] | None) -> list[int]:
    return list(dict.fromkeys(np.ravel([] if counts is None else counts).tolist()))
