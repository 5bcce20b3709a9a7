"""Each role's replay and its data, which hold only what the model is found to read."""

from dataclasses import replace
from itertools import chain, combinations
from typing import Any

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.engine import replaying
from playfit.engine.replay import ModelProperties, Replay, ReplayData
from playfit.engine.replaying import RoleData
from playfit.errors import NotApplicable
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.forecasting.parameter_map import ParameterMap
from playfit.models import Model
from playfit.models.positions import Positions


def check_types(parameter_map: ParameterMap, roles: list[tuple[Replay, Any]], data: list[RoleData]) -> None:
    """A person has one type throughout, so the roles that they play must agree on the types' shares."""
    mixed = [
        (replay.role, each) for (replay, _), each in zip(roles, data, strict=True) if len(each.model.type_shares) > 1
    ]
    for (role, first), (other, second) in combinations(mixed, 2):
        agree = len(parameter_map.mixtures) < 2 and np.array_equal(first.model.type_shares, second.model.type_shares)
        if role != other and not agree and np.isin(first.subject, second.subject).any():
            raise NotApplicable("people change role here and keep their type, so give all roles one mixture.")


def role_replay(
    choices: Choices, role: int, model: Model, positions: Positions, values: Array, subject: Array, position: Array
) -> tuple[Replay, ModelProperties, tuple[bool, ...], list[RoleData]]:
    """A role's replay under one set of rules, what its model reads, which of its types read the first round, and the
    data that this takes."""
    game, own = choices.panel.game, _role_data(choices, role, model, subject, position)
    replay = Replay(game.rules, role, model.feedback_in(game.rules, game.protocol))
    reads = _of_any(by_type := replaying.properties(replay, positions, own[0], values))
    if reads.noise and _passes_means(model) and not (own[0].replay_data.choice_sets or game.rules.lacks_forgone(role)):
        listing = replace(replay, kinds_of_round=max(_kinds_of_round(each.replay_data) for each in own))
        if not (listed := _of_any(replaying.properties(listing, positions, own[0], values))).noise:
            replay, reads = listing, listed
    lacks_payoffs = reads.payoff and any(np.isnan(each.replay_data.payoff).any() for each in own)
    reads_more = reads.matches or reads.signals or reads.requested
    if lacks_payoffs or reads_more or choices.panel.realised is not None:
        own = _role_data(choices, role, model, subject, position, reads)
    if reads.own_generator and np.bincount(np.concatenate([each.subject for each in own])).max() > 1:
        raise NotApplicable(
            f"model {model.name} must keep a person's traits when their learning restarts, as it does here."
            " Draw them with `setting.uniform` alone."
        )
    for place, data in enumerate(own * any(each.works_out for each in model.members)):
        found = replaying.worked_out((replay, positions), data, values)
        own[place] = data._replace(replay_data=data.replay_data._replace(worked_out=found))
    return replay, reads, tuple(each.first_round for each in by_type), own


def _of_any(by_type: list[ModelProperties]) -> ModelProperties:
    *found, requested = zip(*by_type, strict=True)
    return ModelProperties._make([*map(max, found), tuple(sorted(set(chain(*requested))))])


def _passes_means(model: Model) -> bool:
    """Whether the mean of the model's probabilities follows from those of the models inside it."""
    return all(each.keeps_means for each in model.members if each.parts)


def _kinds_of_round(replay_data: ReplayData) -> int:
    """The most different sets of forgone payoffs in one learning sequence."""
    if (forgone := replay_data.revealed.get("forgone")) is None:
        return 0
    steps, sequences = len(forgone), forgone.shape[-1]
    rounds = pd.DataFrame(np.moveaxis(forgone, -1, 0).reshape(steps * sequences, -1))
    return int(
        rounds.assign(sequence=np.arange(sequences).repeat(steps)).drop_duplicates()["sequence"].value_counts().max()
    )


def _role_data(
    choices: Choices, role: int, model: Model, subject: Array, position: Array, reads: ModelProperties | None = None
) -> list[RoleData]:
    data = []
    for replay_data, places, teaches in choices.replay_data(role, model, reads):
        of_sequence = subject[places.row][np.unique(places.sequence, return_index=True)[1]]
        data.append(RoleData(model, replay_data, of_sequence, (position[places.row], *places[1:]), teaches=teaches))
    return data
