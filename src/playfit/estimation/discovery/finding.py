"""One whole search, on everyone or without one fold, and the ordinary model that it ends in."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.estimation.comparison.estimators import Details, MaximumLikelihood, whole_paths
from playfit.estimation.comparison.holding_out import Split
from playfit.estimation.discovery.logit import Entry, Logit, Sample
from playfit.estimation.discovery.search import Types, differing, search, with_types, without_weakest
from playfit.estimation.discovery.stored import Stored
from playfit.estimation.likelihood.forecasting.first_round import roles_to_estimate
from playfit.estimation.likelihood.problem import Problem
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.estimation.validation import Outcome
from playfit.models import Mixture, Rule, Term
from playfit.models.naming import RoleModels
from playfit.models.terms.choices import Stay

LABEL = "rule"
DIFFERS = 2.5
"""A weight is said to differ between people where the z of that test is above this."""
_FEWEST_CLUSTERS, _MOST_TYPES, _MOST_RANDOM = 60, 3, 3


class Found(NamedTuple):
    """A rule, with the losses of the stored choices that it was not fitted to."""

    types: Types
    differs: Array
    by_size: list[float]
    """With no term, and then with each more."""
    gains: dict[tuple[int, int], Array]
    """By term and gate, how much more each choice loses without it."""


@dataclass(frozen=True, eq=False)
class Finder:
    split: Split
    stored: Stored
    settings: LikelihoodSettings
    most: int

    def sample(self, held_out: Array | None) -> Sample:
        """Clusters are people or, where those are few, runs of a person's choices."""
        choices, fitted, person = self.split.choices, self.split.fitted_rows(held_out), self._person
        constants = self.stored.constants(choices, fitted, roles_to_estimate(choices, self.settings.first_round))
        runs = math.ceil(_FEWEST_CLUSTERS / (person.max() + 1))
        cluster = person * runs + np.arange(len(person)) // 5 % runs
        scratch = np.empty((len(constants) + 2 * self.most + 4, *self.stored.closed.shape), np.float32)
        return Sample(self.stored, constants, fitted[self.stored.rows].astype(np.float32), cluster, scratch)

    def described(self, rule: Logit) -> Found:
        types = with_types(rule, self._person, 1 if self.settings.heterogeneity else _MOST_TYPES)
        rest, smaller = 1 - rule.sample.fitted, rule
        by_size = [rule.losses @ rest]
        while smaller.entries and rest.any():
            smaller = without_weakest(smaller).fit(1)
            by_size.insert(0, smaller.losses @ rest)
        entries = enumerate(rule.entries * bool(rest.any()))
        gains = {each[:2]: np.where(rest, rule.without(at).fit(1).losses - rule.losses, np.nan) for at, each in entries}
        return Found(types, differing(rule, self._person), by_size, gains)

    def term(self, entry: Entry) -> Term:
        """With its gate, and its rate held."""
        term, gates = self.stored.terms[entry.term], self.stored.gated[entry.gate].arguments
        values = {
            k: v for k, v in (term.arguments | term.own_named).items() if k not in ("when", "only", "times", "weight")
        }
        rate = {"rate": float(f"{np.exp(entry.log_rate):.2g}")} if "rate" in term.free else {}
        return type(term)(**values | gates | rate)

    def estimator(self, found: Found) -> MaximumLikelihood:
        """Of the rule as an ordinary model, to be searched from the values found."""
        entries, shares, _ = found.types
        rules = [Rule(*map(self.term, own)) if own else Rule(Stay(weight=0)) for own in entries]
        model = Mixture(*rules, labels=[f"type{at + 1}" for at in range(len(rules))]) if rules[1:] else rules[0]
        weights = [name for name in model.free if name.startswith("weight[")]
        begin = dict(zip(weights, (each.weight for own in entries for each in own), strict=True))
        begin |= {f"share[type{at + 1}]": share for at, share in enumerate(shares)}
        order = np.argsort(-found.differs)[: _MOST_RANDOM * (self.settings.heterogeneity == "random")]
        random = [weights[at] for at in order if found.differs[at] > DIFFERS]
        settings = replace(
            self.settings, begin=begin, random=random or None, heterogeneity="random" if random else "none"
        )
        return MaximumLikelihood(
            self.split, RoleModels((model,) * len(self.split.choices.panel.game.roles), LABEL), settings, True
        )

    @property
    def _person(self) -> Array:
        return np.unique(self.split.subjects.of_row[self.stored.rows], return_inverse=True)[1]


def find(finder: Finder, held_out: Array | None) -> tuple[Found, Outcome | None]:
    """The rule of the subjects who are not `held_out` and, if any are, everyone's losses under its ordinary fit."""
    found = finder.described(search(finder.sample(held_out), finder.most))
    if held_out is None:
        return found, None
    own = finder.estimator(found)
    estimate = Problem.of(*own.split.fitted, own.model, own.settings, 1.0 - held_out).solve()
    logs = None if estimate.problem.is_random else estimate.forecasts.logs
    return found, Outcome(-estimate.log_likelihoods(), details=Details(logs))


def fit_and_play(estimator: MaximumLikelihood) -> tuple[Outcome, pd.DataFrame | str]:
    """The fit to everyone, and its whole-path check or why there is none."""
    outcome = estimator.fit(None, None)
    return outcome._replace(start=None), whole_paths(
        estimator, outcome.details.x, 5 * len(estimator.model.models[0].members)
    )
