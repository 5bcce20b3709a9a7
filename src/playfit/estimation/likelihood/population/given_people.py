"""A model or a fitted population, at its own values, made ready to forecast a panel."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.conditions import column_named
from playfit.data.further_columns import columns_in
from playfit.errors import listing, located
from playfit.estimation.likelihood.covariates import term_values
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.forecasting.forecaster import Forecaster
from playfit.estimation.likelihood.forecasting.parameter_map import Free, ParameterMap
from playfit.estimation.likelihood.forecasting.traits import Draws
from playfit.estimation.likelihood.population.design import Design
from playfit.estimation.likelihood.population.node_table import NodeTable, People
from playfit.estimation.likelihood.population.population_search import MOST_NODES
from playfit.estimation.likelihood.population.regression import SubjectLikelihoods
from playfit.estimation.likelihood.subjects import Subjects
from playfit.models.first_round import Started
from playfit.models.naming import RoleModels
from playfit.models.population import PlayerType
from playfit.models.positions import Positions
from playfit.models.varied import Varied
from playfit.notes import Caution


@dataclass(frozen=True, eq=False)
class GivenPeople:
    """A `forecaster`, and the `values` [parameter, subject] to give it. `subject` is each row's."""

    forecaster: Forecaster
    values: Array
    subject: Array
    people: PlayerType | None = None
    """The population, if there is one and each subject's medians in it are known."""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, choices: Choices, role_models: RoleModels, draws: Draws, seed: int) -> "GivenPeople":
        """A fit with covariates takes each person's own, if the data have the columns."""
        people, person, notes = _population(role_models), choices.column("person"), []
        if people and (covariates := people.covariates):
            table = columns_in(choices.panel)
            if not (lacking := [name for name in covariates.columns if column_named(table, name) is None]):
                subjects = Subjects.of(choices).with_covariates(choices, covariates.columns)
                with located(choices.panel.source):
                    values = people.values_at(term_values(covariates.terms, covariates.levels, subjects.covariates))
                parameter_map = _parameter_map(choices, role_models, people)
                forecaster = Forecaster.of(choices, parameter_map, subjects.of_row, draws, seed)
                return cls(forecaster, values.T, subjects.of_row, people)
            people = None
            notes.append(
                Caution(
                    f"These data have no column {listing(lacking)}, so under {role_models.label} each person's"
                    " covariates are drawn from those of the people who were fitted."
                )
            )
        parameter_map = ParameterMap(role_models, choices.panel.game, (), dict.fromkeys(choices.roles, Positions()))
        forecaster = Forecaster.of(choices, parameter_map, person, draws, seed)
        return cls(forecaster, np.zeros((0, forecaster.subjects)), person, people, tuple(notes))

    def integrated(self) -> Array | None:
        """Each subject's log-likelihood, with random coefficients integrated as a fit does it, on adaptive nodes.

        It is None where there are none, or where the model draws more at random than those.
        """
        choices = self.forecaster.choices
        unscored = choices.real & ~choices.scored
        if (pd.Series(choices.scored).groupby(self.subject).cummax() & unscored).any():
            return None
        if not (whole := self._posteriors(Choices(choices.panel))):
            return None
        early = self._posteriors(Choices(choices.panel, before_round=choices.from_round)) if unscored.any() else None
        return whole[1].values - (early[1].values if early else 0)

    def at_own_means(self) -> "GivenPeople":
        """These people with any random coefficients at each one's posterior means, given all their choices."""
        if not (found := self._posteriors(Choices(self.forecaster.choices.panel))):
            return self
        likelihoods, table = found
        means = np.einsum("sn,nsp->ps", table.weights, likelihoods.design.values(table.people.at(table.whitened)))
        return replace(self, forecaster=likelihoods.forecaster, values=means)

    def _posteriors(self, choices: Choices) -> tuple[SubjectLikelihoods, NodeTable] | None:
        people = self.people
        if not people or not people.spreads.any() or any(rule.positions.first_round for rule in people.rules.values()):
            return None
        random, alike = np.flatnonzero(people.spreads).tolist(), replace(people, spreads=0 * people.spreads)
        parameter_map = _parameter_map(choices, self.forecaster.parameter_map.role_models, alike)
        design = Design(parameter_map, np.zeros(self.values.shape[1], int), frozenset(), {}, tuple(random))
        centres = self.values.T.copy() if people.covariates else np.tile(people.medians, (self.values.shape[1], 1))
        for place in random:
            centres[:, place] = people.scales[place].unbounded(centres[:, place])
        population = People(centres, random, people.spreads[random], people.correlation[np.ix_(random, random)])
        forecaster = Forecaster.of(choices, parameter_map, self.subject, Draws(), self.forecaster.seed)
        if not forecaster.direct:
            return None
        likelihoods = SubjectLikelihoods(design, forecaster)
        return likelihoods, NodeTable.adapted(likelihoods, population, MOST_NODES if len(random) > 1 else 256)


def _population(role_models: RoleModels) -> PlayerType | None:
    """The one type of player from which all these models were made, if there is one and its people differ."""
    inner = [model.inner if isinstance(model, Started) else model for model in role_models.models]
    people = [model.people if isinstance(model, Varied) else None for model in inner]
    return people[0] if all(each is people[0] for each in people) else None


def _parameter_map(choices: Choices, role_models: RoleModels, people: PlayerType) -> ParameterMap:
    """The map whose free parameters are each subject's own `values_at` their covariates."""
    game = choices.panel.game
    models = tuple(people.model(game, role, own_medians=True) for role in range(len(game.roles)))
    free = tuple(Free(str(place), scale) for place, scale in enumerate(people.scales_of_values))
    positions = {role: people.positions(game, role) for role in choices.roles}
    return ParameterMap(replace(role_models, models=models), game, free, positions)
