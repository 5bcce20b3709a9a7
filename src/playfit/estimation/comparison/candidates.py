"""The models that take part in a comparison on choices, each with the settings by which it is fitted."""

from dataclasses import dataclass, field, replace

import pandas as pd

from playfit.errors import InputError, NotApplicable, unknown
from playfit.estimation.candidates import Models
from playfit.estimation.comparison.default_list import full_list, short_list
from playfit.estimation.comparison.estimators import BaseRate, MaximumLikelihood, Network
from playfit.estimation.comparison.holding_out import Split
from playfit.estimation.likelihood.problem import Problem
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.estimation.likelihood.stage_scores import has_stages
from playfit.estimation.network import network_in
from playfit.estimation.network.training import richest_inputs
from playfit.estimation.validation import Estimator, Validated
from playfit.models.naming import RoleModels, role_models, role_models_of_each
from playfit.notes import Caution, Detail

BASE_RATE = "base_rate"


@dataclass(frozen=True, eq=False)
class Candidates:
    """By label, the `problems` of the models that are fitted by a search, and the `networks`."""

    split: Split
    problems: dict[str, Problem] = field(default_factory=dict)
    networks: dict[str, Network] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    validated: dict[str, Validated] = field(default_factory=dict)
    checks: dict[str, pd.DataFrame | str] = field(default_factory=dict)
    """The scores and the whole-path checks of those problems that have them already."""

    @classmethod
    def of(
        cls, split: Split, models: Models, settings: LikelihoodSettings, all_models: bool, has_starts: bool
    ) -> "Candidates":
        """Without `models`, those of the default list that apply. A model that is named and does not is an error."""
        candidates, game = cls(split), split.choices.panel.game
        if models is None:
            candidates._add_list(settings, all_models, has_starts)
        elif all_models:
            raise InputError("`all_models=` takes every model that applies, so leave out `model=`.")
        else:
            for each in role_models_of_each(models, game):
                candidates.add(each, settings)
        if "inertia" not in candidates.problems:
            candidates.add(role_models("inertia", game), settings)
        parameter_maps = [each.parameter_map for each in candidates.problems.values()]
        for name in (*(settings.covariates or ()), *(settings.random or ())):
            if not any(each.named(name) for each in parameter_maps):
                free = dict.fromkeys(each.name for own in parameter_maps for each in own.parameters)
                raise unknown("free parameter", name, free)
        return candidates

    def estimators(self) -> dict[str, Estimator]:
        """The cheapest first. The network's folds come last, since they are many short tasks that fill idle cores."""
        by_choice = bool(self.networks) or has_stages(self.split.choices.panel)
        searched: dict[str, Estimator] = {
            label: MaximumLikelihood(self.split, each.models, each.settings, by_choice)
            for label, each in sorted(self.problems.items(), key=lambda item: _cost(item[1]))
            if label not in self.validated
        }
        return {BASE_RATE: BaseRate(self.split), **searched, **self.networks}

    def _add_list(self, settings: LikelihoodSettings, all_models: bool, has_starts: bool) -> None:
        """Unless told otherwise, the short list's models are pooled and searched once. So, in the full list, are those
        that are built on others, since they have many parameters."""
        game, pools = self.split.choices.panel.game, settings.heterogeneity is None and not settings.asks_for_random
        quick = replace(
            settings, heterogeneity="none" if pools else settings.heterogeneity, searches_once=not has_starts
        )
        for alternatives in full_list(game) if all_models else short_list(game):
            reasons = []
            for each in (role_models(name, game) for name in alternatives):
                try:
                    self.add(each, settings if all_models and not each.models[0].parts else quick)
                    break
                except NotApplicable as reason:
                    reasons.append(f"Left out {each.label}: {reason}")
            else:
                self.notes.append(reasons[0])
        if not all_models:
            self.notes.append("These models were chosen for this game. `all_models=True` fits every one that applies.")
        which = "models built on others" if all_models else "the models"
        if pools:
            self.notes.append(
                Caution(
                    f"To save time, {which} are fitted without random coefficients. That biases estimates where people"
                    " differ, so take those from `fit`, or give `heterogeneity='random'`."
                )
            )
        if not has_starts:
            self.notes.append(
                Detail(f"To save time, {which} are searched from one point; `starts=4` searches as `fit` does.")
            )

    def add(self, models: RoleModels, settings: LikelihoodSettings) -> None:
        if network := network_in(models):
            inputs = {role: richest_inputs(self.split.choices, network, role) for role in self.split.choices.roles}
            self.networks[models.label] = Network(self.split, network, inputs, settings.seed)
        else:
            self.problems[models.label] = _problem(self.split, models, settings)


def _cost(problem: Problem) -> tuple[bool, bool, int]:
    """Something that orders problems roughly by the time that they take."""
    return problem.forecaster.has_jumps, problem.is_random, len(problem.parameter_map.parameters)


def _problem(split: Split, models: RoleModels, settings: LikelihoodSettings) -> Problem:
    """One model's problem, with those of the covariates, random coefficients and correlations that it can have."""
    plain = Problem.of(*split.fitted, models, replace(settings, covariates=None, random=None, correlated=False))
    if not (settings.covariates or settings.random or settings.correlated):
        return plain
    named, forecaster = plain.parameter_map.named, plain.forecaster
    covariates = {name: text for name, text in (settings.covariates or {}).items() if named(name)}
    random = [
        name for name in settings.random or () if named(name) and not (forecaster.has_traits or forecaster.prepares)
    ]
    count = len(plain.parameter_map.places_of(random) or plain.design.random)
    own = replace(
        settings,
        covariates=None if forecaster.prepares else covariates,
        random=random or None,
        correlated=settings.correlated and count > 1,
    )
    return Problem.of(*split.fitted, models, own)
