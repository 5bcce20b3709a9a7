"""One whole search, on everyone or without one fold, and the ordinary model that it ends in."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.errors import InputError
from playfit.estimation.comparison.estimators import Details
from playfit.estimation.comparison.holding_out import Split
from playfit.estimation.discovery.logit import Entry, Logit, Sample
from playfit.estimation.discovery.search import Types, differing, search, with_opposed_types, without_weakest
from playfit.estimation.discovery.stored import Stored, with_scores
from playfit.estimation.likelihood.fitting import fit_choices
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.forecasting.first_round import roles_to_estimate
from playfit.estimation.likelihood.problem import Estimate, Problem
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.estimation.likelihood.subjects import Subjects
from playfit.estimation.paths import COPIES, path_tables
from playfit.estimation.validation import Outcome
from playfit.models import Mixture, Rule, Term
from playfit.models.naming import RoleModels, role_models
from playfit.models.saved.record import EVERYONE
from playfit.models.terms.choices import Stay
from playfit.results.fit import Fit

LABEL = "rule"
DIFFERS = 2.5
"""A weight is said to differ between people where the z of that test is above this."""
_FEWEST_CLUSTERS, _MOST_TYPES, _MOST_RANDOM = 60, 3, 3
_LARGE = 1_500_000
"""With more scores of terms than this, the whole-path check takes a quarter as many copies."""


class Found(NamedTuple):
    """A rule, with the losses of the stored choices that it was not fitted to."""

    types: Types
    leanings: Array
    differs: Array
    by_size: list[float]
    """With no term, and then with each more."""
    gains: list[Array]
    """For each term, how much more each choice loses without it."""


@dataclass(frozen=True, eq=False)
class Finder:
    split: Split
    stored: Stored
    settings: LikelihoodSettings
    most: int

    def sample(self, held_out: Array | None) -> Sample:
        """Clusters are people or, where those are few, runs of a person's choices."""
        choices, fitted, person = self.split.choices, self.split.fitted_rows(held_out), self._person
        constants, patterns = self.stored.constants(
            choices, fitted, roles_to_estimate(choices, self.settings.first_round)
        )
        runs = math.ceil(_FEWEST_CLUSTERS / (person.max() + 1))
        cluster = person * runs + np.arange(len(person)) // 5 % runs
        scratch = np.empty((len(constants) + 2 * self.most + 4, *self.stored.closed.shape), np.float32)
        return Sample(self.stored, constants, patterns, fitted[self.stored.rows].astype(np.float32), cluster, scratch)

    def described(self, rule: Logit) -> Found:
        leanings = np.where(rule.sample.is_pattern, rule.leanings.clip(1e-6, 1), rule.leanings)
        bounded = replace(rule, leanings=leanings).fit(30, rule.sample.is_pattern)
        most_types = 1 if self.settings.heterogeneity else _MOST_TYPES
        typed, types = with_opposed_types(bounded, self._person, most_types, self.most)
        if typed is not bounded:
            rule = bounded = typed
        rest, smaller = 1 - rule.sample.fitted, rule
        by_size = [rule.losses @ rest]
        while smaller.entries and rest.any():
            smaller = without_weakest(smaller).fit(1)
            by_size.insert(0, smaller.losses @ rest)
        places = range(len(rule.entries) * bool(rest.any()))
        gains = [np.where(rest, rule.without(at).fit(1).losses - rule.losses, np.nan) for at in places]
        return Found(types, bounded.leanings, differing(rule, self._person), by_size, gains)

    def term(self, entry: Entry) -> Term:
        """With its gate, and all but its weight held."""
        term, gates = self.stored.terms[entry.term], self.stored.gated[entry.gate].arguments
        given = term.arguments | term.own_named | {name: getattr(term, name) for name in term.free}
        rate = {"rate": float(f"{np.exp(entry.log_rate):.2g}")} if "rate" in term.free else {}
        return type(term)(**{k: given[k] for k in given if k not in ("when", "only", "times", "weight")} | gates | rate)

    def problem(self, found: Found, data: tuple[Choices, Subjects], held_out: Array | None = None) -> Problem:
        """Of the rule as an ordinary model, which begins at the values found."""
        entries, shares, *_ = found.types
        rules = [Rule(*map(self.term, own)) if own else Rule(Stay(weight=0)) for own in entries]
        model = Mixture(*rules, labels=[f"type{at + 1}" for at in range(len(rules))]) if rules[1:] else rules[0]
        order = np.argsort(-found.differs)[: _MOST_RANDOM * (self.settings.heterogeneity == "random")]
        random = [list(model.free)[at] for at in order if found.differs[at] > DIFFERS]
        settings = replace(self.settings, random=random or None, heterogeneity="random" if random else "none")
        models = RoleModels((model,) * len(self.split.choices.panel.game.roles), LABEL)
        problem = Problem.of(*data, models, settings, None if held_out is None else 1.0 - held_out)
        free, values = problem.pooled.free, [each.weight for own in entries for each in own]
        values += [*shares] * (len(shares) > 1)
        x = problem.pooled.as_observed(np.pad(values, (0, len(free) - len(values))) / [each.factor for each in free])
        lasting = np.flatnonzero([each.of_first_round and not each.of_first_choice for each in free])
        if len(lasting) == len(found.leanings):  # as it is unless later rounds that are left out have other conditions
            x[lasting] = np.where(found.leanings, found.leanings, x[lasting])
        return replace(problem, settings=replace(settings, begin=tuple(x.clip(*problem.pooled.bounds))))

    @property
    def _person(self) -> Array:
        return np.unique(self.split.subjects.of_row[self.stored.rows], return_inverse=True)[1]


def find(finder: Finder, held_out: Array | None) -> tuple[Found, Outcome | None]:
    """The rule of the choices that are not held out and, if any are, everyone's losses under its ordinary replay."""
    found, split = finder.described(search(finder.sample(held_out), finder.most)), finder.split
    if held_out is None and split.later is None:
        return found, None
    problem = finder.problem(found, (split.choices, split.subjects), held_out)
    x = np.array(problem.settings.begin)
    estimate = problem.solve() if problem.is_random else Estimate(problem, problem.pooled, x)
    logs = estimate.logs_by_choice()
    return found, Outcome(-estimate.log_likelihoods() if problem.is_random else split.losses(logs), None, Details(logs))


def fit_and_play(finder: Finder, found: Found) -> tuple[Fit, pd.DataFrame | str]:
    """The fit to everyone, and its whole-path check or why there is none."""
    plain, panel, settings = finder.problem(found, finder.split.fitted), finder.split.choices.panel, finder.settings
    fit = fit_choices(Problem.of(*finder.split.fitted, plain.models, plain.settings, known=with_scores(plain.plain)))
    size = len(plain.models.models[0].members) * len(panel.rows) * max(role.slots.size for role in panel.game.roles)
    try:
        people, copies = role_models(fit.populations[EVERYONE], panel.game), COPIES // 4 if size > _LARGE else COPIES
        return fit, path_tables(panel, people, settings.blocks, settings.seed, 1, copies)[0]
    except InputError as error:
        return fit, str(error)
