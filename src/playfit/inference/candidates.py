"""Which models take part in a ranking."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models import BUILT_IN
from playfit.models.naming import Cast, ModelLike, casts

T = TypeVar("T")

Models = ModelLike | Iterable[ModelLike] | None
UNFITTED = "Nothing is fitted here: a score is in sample if the model's values came from these data, else held out."


def candidates(models: Models, game: Game, ready: Callable[[Cast], T]) -> tuple[dict[str, T], list[str]]:
    """What `ready` makes of each model, by label, and a note for each one left out.

    Without `models`, these are the built-in ones that apply. A model that was asked for and does not is an error.
    """
    taking_part, notes = {}, []
    for each in casts(list(BUILT_IN) if models is None else models, game):
        try:
            taking_part[each.label] = ready(each)
        except NotApplicable as reason:
            if models is not None:
                raise
            notes.append(f"Left out {each.label}: {reason}")
    return taking_part, notes
