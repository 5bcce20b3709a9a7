"""Which models take part in a ranking."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models import USUAL
from playfit.models.cautions import fit_cautions
from playfit.models.naming import ModelLike, RoleModels, role_models_of_each
from playfit.notes import Detail
from playfit.runtime.parallel import in_order
from playfit.runtime.progress import progress_bar

T = TypeVar("T")

Models = ModelLike | Iterable[ModelLike] | None
UNFITTED = Detail(
    "Nothing is fitted here: a score is in sample if the model's values came from these data, else held out."
)


def candidates(
    models: Models,
    games: Sequence[Game],
    ready: Callable[[RoleModels], T],
    *,
    usual: Sequence[str] = USUAL,
    workers: int | None = 1,
    progress: bool = False,
) -> tuple[dict[str, T], list[str]]:
    """What `ready` makes of each model, by label, and notes: on fits from other games, and on each one left out.

    Without `models`, these are the `usual` ones that apply. A model that was asked for and does not is an error.
    """

    def attempt(role_models: RoleModels) -> T | NotApplicable:
        try:
            return ready(role_models)
        except NotApplicable as reason:
            if models is not None:
                raise
            return reason

    listed, taking_part, notes = role_models_of_each(list(usual) if models is None else models, games[0]), {}, []
    with progress_bar("Replaying", progress, len(listed)) as advance:
        for each, outcome in zip(listed, in_order(attempt, listed, workers), strict=True):
            if isinstance(outcome, NotApplicable):
                notes.append(f"Left out {each.label}: {outcome}")
            else:
                taking_part[each.label] = outcome
            advance(1)
    return taking_part, [*fit_cautions(listed, games), *notes]
