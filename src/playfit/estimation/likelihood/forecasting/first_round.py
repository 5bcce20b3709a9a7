"""A role's start, as a function of a few coefficients that are fitted with the model.

Where a model's `first_round` would last, the start has two layers: what lasts, which the later rounds determine, and
the first choice, which the first round alone does. A layer's logarithms are a weighted sum of features:

- Contrasts. With few actions each layer has one for each but the first, so that any probabilities can be reached. With
  many ordered ones the lasting layer has two, which move the mean and the spread.
- The pattern: what the smoothed frequencies of people's first choices show beyond the contrasts, such as popular
  numbers, or differences between conditions. Its weight is 1 in the first choice, and from 0 to 1 in what lasts.
"""

from dataclasses import dataclass
from typing import Literal, cast

import numpy as np

from playfit.arrays import Array
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.forecasting.first_choices import smoothed_frequencies
from playfit.games import Rules
from playfit.models.first_round import FirstRounds
from playfit.models.layout import Layout, matching_options, option_labels

MOST_CONTRASTS = 8
"""The most contrasts that are fitted for one role. Each adds a dimension to the search."""

Freedom = Literal["contrasts", "pattern", "none"]
"""What is fitted with the model: contrasts and the pattern's weight, that weight alone, or nothing."""


@dataclass(frozen=True, eq=False)
class FirstRound:
    """The features of one role's first-round probabilities. Arrays end in [layer, cell, action].

    A start is a set of people who share those probabilities: a whole treatment, or one condition in one treatment.
    """

    choices: Choices
    role: int
    legal: Array
    contrasts: Array
    complete: bool
    """Whether the contrasts reach every set of probabilities."""
    pattern: Array | None
    """The pattern's log-probabilities [start, cell, action]: first the treatments, and then the `pairs`."""
    pattern_is_fitted: bool
    pairs: Array
    """The treatment and the condition of each start that is one condition, as [pair, 2]."""
    start_of_sequence: Array
    observed: Array
    """[treatment, coefficient]: the coefficients that give the smoothed frequencies."""
    hidden_parameters: int
    """The pattern's effective number of parameters, beyond the coefficients."""
    types: tuple[bool, ...]
    """With two layers, which of the model's types make their first choice by the second."""

    @classmethod
    def of(
        cls,
        choices: Choices,
        role: int,
        treatment: Array,
        fitted: Array,
        freedom: Freedom,
        types: tuple[bool, ...] = (),
    ) -> "FirstRound":
        """`treatment` numbers each row's treatment from 0, and only the rows marked `fitted` are looked at."""
        rules, places = choices.panel.game.rules, choices.places[role]
        layout, treatments = Layout.of(rules, role), treatment.max() + 1
        first_rows = places.row[np.unique(places.sequence, return_index=True)[1]]
        condition = choices.column("condition")
        steady = (condition[places.row] == condition[first_rows][places.sequence]).all()
        pairs, pair_of_sequence = np.unique(
            np.column_stack([treatment[first_rows], condition[first_rows] * steady]), axis=0, return_inverse=True
        )
        logs = np.zeros((treatments + len(pairs), *layout.legal.shape))
        scales, effective = rules.roles[role].scales, 0.0
        cell_of_row, option = choices.credited
        for cell, legal in enumerate(layout.legal):
            used = (places.step == 0) & (cell_of_row[places.row] == cell) & (choices.real & fitted)[places.row]
            rows = places.row[used]
            groupings = [
                (0 * rows, np.zeros(1, int)),
                (treatment[rows], np.zeros(treatments, int)),
                (pair_of_sequence.ravel()[places.sequence[used]], pairs[:, 0]),
            ]
            action, person = option[rows], choices.column("person")[rows]
            values = next((values for cells, values in scales if cell in cells), None)
            found, worth = smoothed_frequencies(action, person, groupings, legal.sum(), values)
            effective += worth
            logs[:, cell, legal] = np.log(np.concatenate(found[1:]) * legal.sum()).round(6)
        complete = freedom == "contrasts" and layout.legal.sum() - len(layout.legal) <= MOST_CONTRASTS
        by_condition = len(pairs) > len(np.unique(pairs[:, 0]))
        if complete:
            marked = np.flatnonzero(layout.legal & (np.arange(layout.legal.shape[1]) > 0))
            contrasts = np.eye(layout.legal.size)[marked].reshape(-1, *layout.legal.shape)
            observed = (logs - logs[..., :1])[:treatments].reshape(treatments, -1)[:, marked]
            pattern = logs - logs[np.append(np.arange(treatments), pairs[:, 0])] if by_condition else None
        else:
            contrasts = np.zeros((2 * len(scales) * (freedom == "contrasts"), *layout.legal.shape))
            for pair, (cells, values) in zip(contrasts.reshape(-1, 2, *layout.legal.shape), scales, strict=False):
                # Where the first choices look even, there is no mean or spread to adjust.
                z = (values - values.mean()) / values.std()
                pair[:, cells, : len(z)] = np.array([z, z**2 - 1])[:, None] * logs[:, cells].any()
            observed, pattern = np.zeros((treatments, len(contrasts))), logs
        layers = np.eye(1 + bool(types))[: None if complete else 1]
        contrasts = np.einsum("kl,fca->kflca", layers, contrasts).reshape(-1, layers.shape[1], *layout.legal.shape)
        observed = np.tile(observed, len(layers))
        pattern_is_fitted = pattern is not None and freedom != "none"
        observed = np.column_stack([observed, np.ones((treatments, int(pattern_is_fitted)))])
        counted = int((contrasts[:, -1].any((1, 2)).sum() + (pattern_is_fitted and not types)) * treatments)
        idle = int(treatments) * (pattern_is_fitted and not np.any(pattern))  # weights on a pattern that shows nothing
        return cls(
            choices,
            role,
            layout.legal,
            contrasts,
            complete,
            pattern,
            pattern_is_fitted,
            pairs if by_condition else pairs[:0],
            treatments + pair_of_sequence.ravel() if by_condition else treatment[first_rows],
            observed,
            0 if pattern is None else max(0, round(effective) - counted) - idle,
            types,
        )

    @property
    def of_first_choice(self) -> Array:
        """Whether each contrast is of the second layer."""
        return cast(Array, self.contrasts[:, 1:].any((1, 2, 3)))

    def features(self, rules: Rules, sequences: Array) -> Array:
        """The contrasts and then the pattern in each layer, as [feature, layer, cell, action, learning sequence], for
        people who have these rules. Where their range of actions is another, the features are stretched to it."""
        found = np.repeat(self.contrasts[..., None], len(sequences), -1)
        if self.pattern is not None:
            own, layers = self.pattern[self.start_of_sequence[sequences]], np.eye(found.shape[1])
            found = np.concatenate([found, np.einsum("fl,sca->flcas", layers, own)])
        cell, option = matching_options(rules, self.role, option_labels(self.choices.panel.game.rules, self.role))
        return cast(Array, found[:, :, cell, option] * (option >= 0)[..., None])

    def probabilities(self, coefficients: Array, start: int | None = None) -> Array:
        """Probabilities [..., layer, cell, action] at these coefficients: in one start, or from the contrasts alone."""
        return np.exp(self._log_probabilities(coefficients, start))

    def penalty(self, coefficients: Array) -> tuple[Array, Array]:
        """What keeps the contrasts finite, and its gradient in them, at coefficients [coefficient, ...].

        It is the log-likelihood of a few made-up choices, spread evenly: one more than a cell has contrasts in what
        lasts, and half as many in the first choice. It is 0 at even chances.
        """
        logs, actions = self._log_probabilities(coefficients, None), self.legal.sum(1, keepdims=True)
        by_layer = np.array([1, 0.5] if self.types else [0.5])[:, None, None]
        made_up = (self.contrasts.any(-1).sum(0) + 1)[..., None] * by_layer
        each = self.legal * made_up / actions
        value = (each * np.where(self.legal, logs + np.log(actions), 0.0)).sum((-3, -2, -1))
        return value, np.einsum("flca,...lca->f...", self.contrasts, each - made_up * np.exp(logs))

    def fitted(self, coefficients: Array, treatment: int) -> FirstRounds:
        """One treatment's probabilities, to be kept with a fit."""
        panel, treatments = self.choices.panel, len(self.observed)
        by_condition = [
            (panel.games[condition].parameters, self.probabilities(coefficients, treatments + pair))
            for pair, (own, condition) in enumerate(self.pairs)
            if own == treatment
        ]
        options = option_labels(panel.game.rules, self.role)
        estimated = len(coefficients) + self.hidden_parameters // treatments
        return FirstRounds.of(options, estimated, self.probabilities(coefficients, treatment), by_condition, self.types)

    def _log_probabilities(self, coefficients: Array, start: int | None) -> Array:
        scores = np.einsum("f...,flca->...lca", np.asarray(coefficients)[: len(self.contrasts)], self.contrasts)
        if start is not None and self.pattern is not None:
            weights = [coefficients[-1] if self.pattern_is_fitted else 1.0, 1.0][: len(scores)]
            scores = scores + np.multiply.outer(weights, self.pattern[start])
        scores = np.where(self.legal, scores, -np.inf)
        return scores - np.logaddexp.reduce(scores, axis=-1, keepdims=True)


def roles_to_estimate(choices: Choices, asked: bool | None) -> list[int]:
    """The roles whose first round is estimated: all or none as `asked`, or else those whose game does not set it."""
    roles = choices.panel.game.roles
    alike = [role for role in choices.roles if len({len(game.roles[role].cells) for game in choices.panel.games}) == 1]
    return [role for role in alike if (not roles[role].sets_first_round if asked is None else asked)]
