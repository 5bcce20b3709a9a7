from collections.abc import Mapping
from typing import Any

from playfit.arrays import Array
from playfit.errors import InputError
from playfit.games import Game
from playfit.models.axes import ByAction, Key
from playfit.models.model import Model, State
from playfit.models.parameters import Parameter
from playfit.models.setting import Feedback, Setting
from playfit.models.strategies.automaton import TREMBLE, Automata, Automaton
from playfit.models.strategies.cooperation import choice, outcome
from playfit.models.wrappers.mixture import Mixture


class Strategies(Mixture):
    """A mixture of automata, wrapped or not, and of any other models. All the automata have one `tremble`.

    Each person keeps one strategy through all their matches. Fitting it is the strategy frequency estimation of
    Dal Bó and Fréchette (2011).
    """

    def __init__(self, *parts: Model, **values: Any) -> None:
        models = [part for part in parts if isinstance(part, Model)]
        if named := [part.owners[name][0] for part in models for name in _trembles(part) if name in part.named]:
            raise InputError(
                f"model {self.name}: its automata have one tremble, so give it outside {named[0].name}, as in"
                " strategies(alld, tft, tremble=0.1). In mixture(...) each has its own."
            )
        super().__init__(*parts, **values)

    @property
    def own_parameters(self) -> dict[str, Parameter]:
        trembles = any(map(_trembles, self.parts))
        return super().own_parameters | ({"tremble": TREMBLE} if trembles else {})

    @property
    def types_alike(self) -> bool:
        return all(isinstance(each, Automaton) for each in self.parts)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        return self.parts[0].prepare(game, role) if self.types_alike else super().prepare(game, role)

    def start(self, setting: Setting, key: Key) -> State:
        if not self.types_alike:
            return super().start(setting, key)
        return (self.drawn_types(setting, key) if self.only is None else self.only), 0

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        if not self.types_alike:
            return super().choose(state, setting, key)
        (types, place), automata = state, self._automata
        return choice(automata.chance(automata.now(place, types, setting)), setting)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        if not self.types_alike:
            return super().learn(state, feedback, setting)
        (types, place), automata = state, self._automata
        return types, automata.after(automata.now(place, types, setting), outcome(feedback, setting))

    @property
    def _automata(self) -> Automata:
        return Automata([each for each in map(self._part, range(len(self.parts))) if isinstance(each, Automaton)])

    def _part(self, place: int) -> Model:
        part = self.parts[place]
        return part.traced({name: vars(self)["tremble"] for name in _trembles(part)})

    def _paths(self) -> dict[str, tuple[int | None, str]]:
        """The automata's own trembles are left out, and a chance that one strategy alone has keeps its name."""
        paths = {
            shown: (place, name)
            for shown, (place, name) in super()._paths().items()
            if place is None or name not in _trembles(self.parts[place])
        }
        names = [name for _, name in paths.values()]
        return {(name if names.count(name) == 1 else shown): (place, name) for shown, (place, name) in paths.items()}


def _trembles(model: Model) -> list[str]:
    """What a model calls the trembles of the automata in it."""
    return [
        shown for shown, (owner, name) in model.owners.items() if name == "tremble" and isinstance(owner, Automaton)
    ]
