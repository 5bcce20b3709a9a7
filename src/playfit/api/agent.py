"""`Agent`: a model as one player in a running experiment."""

import secrets
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, SupportsFloat, cast

import jax
import numpy as np

from playfit.arrays import Array
from playfit.data.live.decision import LiveDecision
from playfit.data.live.round import LiveRound, matching_payoff
from playfit.engine.faults import check_play
from playfit.engine.one_player import Clock, OnePlayer, compiled
from playfit.engine.plan import Plan
from playfit.engine.players import prepare
from playfit.errors import InputError, NotApplicable, listing
from playfit.games import Game, GameLike, Tree, load_game
from playfit.models.cautions import fit_cautions
from playfit.models.model import State
from playfit.models.naming import ModelLike, role_models
from playfit.models.user_files import blaming_files
from playfit.runtime.xla import on_cpu

Label = str | float
"""An action's label. One that is a number may be given as that number."""

_TRAITS, _NOISE, _MOVE = range(3)
"""The uses of an agent's seed."""


class _Condition(NamedTuple):
    """The game at one round's parameters, and what the model is told of it."""

    game: Game
    facts: dict[str, Any]


class Agent:
    """A model as one player, a move at a time, such as a computer opponent in oTree.

    Parameters
    ----------
    model : str, Model, Population or Fit
        Any model, mixture, population or saved fit. The agent draws its type and its traits once.
    game : str, path or Game
        Any game.
    role : str, optional
        The agent's role. A game with one role needs none.
    seed : int, optional
        Fixes all that the agent draws. By default each agent has a random one, which its `state` records.
    position : int, optional
        The agent's place in its group, from 1, where that matters. By default the first of its role.
    state : dict, optional
        The `state` of an agent with this model, game and role, to take up its play. Its seed comes with it.
    parameters, protocol : dict, optional
        Values to override the game's.

    Warns
    -----
    UserWarning
        If a fit was made on other payoffs or actions than this game's. `notes` keeps the words.

    Examples
    --------
    >>> agent = playfit.Agent("tft(tremble=0)", "prisoners-dilemma", seed=1)
    >>> agent.choose()
    'cooperate'
    >>> agent.learn("cooperate", others=["defect"])
    >>> later = playfit.Agent("tft(tremble=0)", "prisoners-dilemma", state=agent.state)
    >>> later.probabilities()
    {'defect': 1.0, 'cooperate': 0.0}
    >>> playfit.Agent("uniform", "ultimatum", "responder").probabilities(offer=3)
    {'reject': 0.5, 'accept': 0.5}
    """

    def __init__(
        self,
        model: ModelLike,
        game: GameLike,
        role: str | None = None,
        seed: int | None = None,
        *,
        position: int | None = None,
        state: Mapping[str, Any] | None = None,
        parameters: Mapping[str, object] | None = None,
        protocol: Mapping[str, object] | None = None,
    ) -> None:
        self._game = game = load_game(game, parameters, protocol)
        if role is None and len(game.roles) > 1:
            raise InputError(f"{game.source}: give the agent's `role`, one of {listing(r.name for r in game.roles)}.")
        if seed is not None and not (isinstance(seed, int | np.integer) and seed >= 0):
            raise InputError(f"the seed is {seed!r:.60}. Give a whole number of at least 0.")
        self._role = 0 if role is None else game.role_index(role)
        positions = [seat for seat, each in enumerate(game.rules.seats, 1) if each == self._role]
        if position not in (None, *positions):
            raise InputError(f"the position is {position!r:.60}. Give one from {positions[0]} to {positions[-1]}.")
        people, self._seat = role_models(model, game), int(position or positions[0]) - 1
        self._model, self.notes = people.models[self._role], tuple(fit_cautions([people], [game]))
        for note in self.notes:
            warnings.warn(note, stacklevel=2)
        self._model.check_complete()
        feedback = self._model.feedback_in(game.rules, game.protocol)
        self._player = OnePlayer(game.rules, self._role, feedback, Plan.of([game], 1).horizon)
        self._compiled, self._usual = compiled(self._player), self._condition(game)
        self._now, self._clock = self._usual, Clock()
        self._seed = secrets.randbits(48) if seed is None else int(seed)
        self._played = self._choices = 0
        self._memory: State = ()
        self._known: Mapping[str, Array] = {}
        self._start()
        if state is not None:
            self._restore(state)

    def probabilities(self, stage: str | None = None, /, **known: Any) -> dict[Any, Any]:
        """The chance that `choose` gives each action that is open now.

        Of a decision about each other member, they are given by position, before any limit `in_all`.

        Parameters
        ----------
        stage
            The decision's name, if it is not the role's first. In a tree, that of the information set.
        **known
            The game's parameters that have other values in this round, and the draws, stocks and decisions so far. One
            that several members have is the agent's own, or a list by position. All hold until `learn`.
        """
        decision, chances = self._chances(stage, known)
        by_target = (zip(decision.at.actions, each, strict=True) for each in chances.tolist())
        return dict(decision.by_target([{label: p for label, p in each if p >= 0} for each in by_target]))

    def choose(self, stage: str | None = None, /, **known: Any) -> Any:
        """The label of an action, drawn by the `probabilities`; or of a decision about each other member, a dict of
        labels by position. It is None where `only_if` spares the decision.

        Parameters
        ----------
        stage, **known
            As in `probabilities`.
        """
        decision, chances = self._chances(stage, known)
        generator = np.random.default_rng(self._seed_for(_MOVE, self._played, self._choices))
        chosen = decision.by_target(decision.drawn(chances, generator))
        self._choices += 1
        if decision.stage:
            self._known = self._round({decision.stage.name: chosen}).told
        return chosen

    def learn(
        self,
        action: Label | Sequence[Label] | None = None,
        others: Sequence[Label] | Label | None = None,
        *,
        payoff: SupportsFloat | None = None,
        match_ends: bool | None = None,
        realised: Label | None = None,
        draws: Mapping[str, SupportsFloat] | None = None,
        **known: Any,
    ) -> None:
        """Learn from a round, and move on to the next. After an error the agent is as it was.

        Parameters
        ----------
        action : str, optional
            The agent's own first decision, if it is not what `choose` last drew. In a tree, a list of all the round's
            moves in order, those of chance included.
        others : list of str, optional
            Each other member's first decision, in the order of their positions. A model that learns from its
            own payoffs alone can do with `payoff` instead.
        payoff : float, optional
            The agent's. It is needed only where the moves and draws do not determine it, and is otherwise checked.
        match_ends : bool, optional
            Whether this was a match's last round. By default it is only where the protocol has several matches of
            so many `rounds`.
        realised : str, optional
            Under noise, the agent's move as it took effect. `others` are then theirs as they took effect.
        draws : dict, optional
            What chance drew, by name, for a model that learns from forgone payoffs which depend on it.
        **known
            Any further decisions, draws and stocks of the round, as in `probabilities`.
        """
        protocol, (game, facts) = self._game.protocol, self._now
        for name in known.keys() & game.parameters:
            raise InputError(f"give the parameter {name} to `choose` or `probabilities`, before the round is played.")
        if game.rules.stages:
            played = self._round({**(draws or {}), **known}).with_moves(action, others, realised)
            paid = played.payoff(payoff)
            told = self._told(paid, partial(played.revealed, model=self._model.name, payoff=paid))
        else:
            ended = cast(Tree, game.rules).after(np.ravel(np.array(action, object)).tolist(), self._role, game.scope)
            paid = matching_payoff(ended.payoff, payoff, game)
            told = self._told(paid, lambda name: ended.moves if name == "chosen" else ended.revealed(name))
        if match_ends is None:
            match_ends = protocol.matches > 1 and self._clock.round_in_match == protocol.rounds
        if match_ends and protocol.carry_over is False:
            self._start()
        else:
            self._check_room()
            with self._calling():
                ends = np.bool_(match_ends)
                self._memory = self._compiled.learn(self._model, facts, self._clock, self._memory, told, ends)
            self._clock = self._clock.after(bool(match_ends))
        self._now, self._known, self._played, self._choices = self._usual, {}, self._played + 1, 0

    @property
    def state(self) -> dict[str, Any]:
        """All that the agent has drawn and learned, as plain data that JSON can hold. Give it back as `state`."""
        now = self._now.game.parameters
        return {
            **self._identity,
            "seed": self._seed,
            "played": self._played,
            "choices": self._choices,
            **self._clock._asdict(),
            "parameters": {name: now[name] for name, usual in self._game.parameters.items() if now[name] != usual},
            "known": {name: _plain(table) for name, table in self._known.items()},
            "memory": [_plain(part) for part in jax.tree.leaves(self._memory)],
        }

    def __repr__(self) -> str:
        return f"{self._model!r} as {self._identity['role']} in {self._game.name}, before round {self._played + 1}"

    @property
    def _identity(self) -> dict[str, Any]:
        role = self._game.roles[self._role]
        return {"model": repr(self._model), "role": role.name, "actions": list(role.actions)}

    def _start(self) -> None:
        """Begin to learn, with the traits that the seed gives."""
        with self._calling():
            self._memory, reads = self._compiled.start(self._model, self._usual.facts, self._seed_for(_TRAITS))
        self._reads, self._clock = [name for name, is_read in reads.items() if is_read], Clock()

    def _restore(self, state: Mapping[str, Any]) -> None:
        parts, layout = jax.tree.flatten(self._memory)
        try:
            then = {name: state[name] for name in self._identity}
            if then == self._identity:
                stored = zip(state["memory"], parts, strict=True)
                arrays = [np.array(own, part.dtype).reshape(part.shape) for own, part in stored]
                self._memory = jax.tree.unflatten(layout, arrays)
            self._seed, self._played, self._choices = (int(state[name]) for name in ("seed", "played", "choices"))
            self._clock, parameters = Clock(*(int(state[name]) for name in Clock._fields)), dict(state["parameters"])
            tables = ((name, np.array(flat, float)) for name, flat in state.get("known", {}).items())
            self._known = {
                k: v.reshape(self._game.players, -1) if len(v) > self._game.players else v for k, v in tables
            }
        except (KeyError, TypeError, ValueError):
            raise InputError(
                "`state` does not fit this agent. Give, unchanged, the dict that `state` gave for the same model, game"
                " and protocol. If it was stored as text, read it with json.loads first."
            ) from None
        for name in (name for name, own in self._identity.items() if then[name] != own):
            raise InputError(f"`state` is of an agent with the {name} {then[name]}, and not {self._identity[name]}.")
        if parameters:
            self._now = self._condition(self._game.with_parameters(parameters))

    def _condition(self, game: Game) -> _Condition:
        if self._model.one_game and game.parameters != self._game.parameters:
            raise NotApplicable(f"model {self._model.name} learns about one game, so its parameters cannot change.")
        if game.rules != self._game.rules:
            raise NotApplicable(
                f"{listing(sorted(game.shaping))} shape the game, so give them where the Agent is made."
            )
        with blaming_files([self._model]):
            prepared = prepare(self._model, [game], self._role)
        rounds = game.protocol.matches_per_sequence * game.protocol.mean_length(game.scope)
        signals = {name: np.array([value], float) for name, value in game.signals.items()}
        return _Condition(game, {"prepared": prepared, "rounds": np.array([rounds], float), "signals": signals})

    def _round(self, known: Mapping[str, Any]) -> LiveRound:
        """The round so far, with more that is `known`. The parameters among that are the `_condition`'s."""
        game, clock = self._now.game, self._clock
        so_far = LiveRound(game, self._seat, clock.match, clock.round_in_match, self._known)
        reports = {name: each for name, each in known.items() if name not in game.parameters}
        return so_far.telling(reports) if reports else so_far

    def _chances(self, name: str | None, known: Mapping[str, Any]) -> tuple[LiveDecision, Array]:
        """Take in what is known, and give a decision with its probabilities [target, action]."""
        if parameters := {k: known[k] for k in known if k in self._game.parameters or not self._game.rules.stages}:
            self._now = self._condition(self._game.with_parameters(parameters))
        decision = LiveDecision.of(so_far := self._round(known), name, known)
        with self._calling():
            seed = self._seed_for(_NOISE, self._played, self._choices)
            choice = self._compiled.choose(self._model, self._now.facts, self._clock, self._memory, seed)
            found = np.asarray(choice.probabilities)[..., 0]
            chances = decision.chances(found.clip(0))
            if choice.contingent:
                chances = decision.following(choice.contingent, so_far, chances, found[decision.place].sum())
        is_sound = np.isfinite(chances).all() if choice.contingent else (abs(found.sum(1) - 1) < 1e-3).all()
        if not (is_sound and found.min() > -1e-6):
            check_play([self._model], self._game, invalid=True, undefined=False)
        self._known = so_far.told
        return decision, chances

    def _told(self, payoff: float | None, revealed: Callable[[str], Any]) -> dict[str, Any]:
        """What the model learns from, with zeros for all that it ignores."""
        told = {part: revealed(part) for part in self._reads if part != "payoff"}
        if "payoff" in self._reads:
            if payoff is None:
                raise InputError(
                    f"model {self._model.name} learns from its payoff, which these moves leave open. Give `payoff`."
                )
            told["payoff"] = np.array([payoff])
        blank = self._player.blank_round()
        return blank | {
            name: jax.tree.map(lambda a, b: np.reshape(a, b.shape) + b, told[name], blank[name]) for name in told
        }

    def _check_room(self) -> None:
        if self._clock.round == self._player.horizon + 1:
            with self._calling():
                if not self._player.outlasts_horizon(self._model, self._usual.facts):
                    raise InputError(
                        f"model {self._model.name} has room to remember the {self._player.horizon:,} rounds of the"
                        " game's protocol, and has played them. Give an agent more `rounds` or `matches` in"
                        " `protocol=` from its start."
                    )

    def _seed_for(self, *use: int) -> np.uint32:
        return np.uint32(np.random.SeedSequence(self._seed, spawn_key=use).generate_state(1)[0])

    @contextmanager
    def _calling(self) -> Iterator[None]:
        with blaming_files([self._model]), on_cpu():
            yield


def _plain(part: jax.Array | Array) -> list[Any]:
    """An array's numbers in a list. JSON has no infinities or NaN, so those are texts."""
    numbers = np.asarray(part).ravel()
    plain = numbers.tolist()
    for place in np.flatnonzero(~np.isfinite(numbers)):
        plain[place] = str(plain[place])
    return list(plain)
