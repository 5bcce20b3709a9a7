"""All the equilibria that can be found of a game, with what is known of their completeness."""

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse.csgraph import connected_components

from playfit import limits
from playfit.arrays import Array
from playfit.equilibrium.bimatrix import extreme_equilibria
from playfit.equilibrium.forms import Form
from playfit.equilibrium.minimax import WIDE, OptimalPlans
from playfit.equilibrium.nash import LOGIT_LIMIT, selected
from playfit.equilibrium.payoff_tables import PayoffTables
from playfit.equilibrium.pure import search_pure
from playfit.equilibrium.refining import in_continuum
from playfit.equilibrium.symmetric import checked, is_exhaustive, search_symmetric
from playfit.errors import NotApplicable
from playfit.notes import Caution

SHARES = "shares"
"""The kind of a pure equilibrium in which people of one role take different actions."""


@dataclass(frozen=True, eq=False)
class Equilibrium:
    """One equilibrium. Those with the same `continuum` are connected; it is None where none is known.

    `bounds` [2, choice] is the range of each probability over the continuum, where that is known.
    """

    kind: str
    probabilities: Array
    payoffs: Array
    regrets: Array
    continuum: object = None
    bounds: Array | None = None

    @classmethod
    def of(
        cls, form: Form, kind: str, play: Array, continuum: object = None, bounds: Array | None = None
    ) -> "Equilibrium":
        return cls(kind, play, form.payoffs(play), form.regrets(play), continuum, bounds)


@dataclass(frozen=True, eq=False)
class Listing:
    """The equilibria found, with notes. In a constant-sum game, `plans` are each role's optimal strategies."""

    equilibria: list[Equilibrium]
    notes: list[str]
    plans: list[OptimalPlans] = field(default_factory=list)


def list_equilibria(form: Form) -> Listing:
    if isinstance(form, PayoffTables) and form.rules.seats == (0, 1) and (extreme := extreme_equilibria(form)):
        return Listing(_connected(form, extreme), ["These are all the extreme equilibria."])
    if plans := OptimalPlans.of(form):
        return _constant_sum(form, plans)
    if isinstance(form, PayoffTables):
        return _pure_and_symmetric(form)
    play, kind = selected(form)
    note = "This equilibrium is the limit of agent logit equilibria. The game may have others."
    return Listing([Equilibrium.of(form, kind, play, 0 if in_continuum(form, play) else None)], [note])


def _connected(form: Form, extreme: list[Array]) -> list[Equilibrium]:
    """The extreme equilibria of two players. Those that share a strategy are marked as one continuum."""
    limits.within(len(extreme), limits.LISTED_EQUILIBRIA, "extreme equilibria", "Use fewer actions.")
    if not all(map(form.is_equilibrium, extreme)):
        raise NotApplicable("rounding error kept an equilibrium from passing its check. Make the payoffs less extreme.")
    points, owners = np.array(extreme), form.layout.role_of
    x, y = (np.unique(points[:, owners == role], axis=0, return_inverse=True)[1].ravel() for role in (0, 1))
    labels = connected_components((x[:, None] == x) | (y[:, None] == y))[1]
    found = []
    for index in np.lexsort((*-points.round(9).T[::-1], (points > 0).sum(axis=1))):
        linked = points[labels == labels[index]]
        bounds = np.array([linked.min(axis=0), linked.max(axis=0)])
        found.append(Equilibrium.of(form, "extreme", points[index], labels[index] if len(linked) > 1 else None, bounds))
    return found


def _constant_sum(form: Form, plans: list[OptimalPlans]) -> Listing:
    play, kind = selected(form)
    if not any(own.are_many for own in plans):
        note = "The game is constant-sum, and this is its only equilibrium, apart from sets that own moves rule out."
        return Listing([Equilibrium.of(form, kind, play)], [note])
    notes = ["The game is constant-sum, so every equilibrium has these payoffs."]
    layout = form.layout
    if len(layout) > limits.RANGED_CHOICES:
        notes.append(f"Ranges are given only for games of up to {limits.RANGED_CHOICES} actions over all sets.")
        return Listing([Equilibrium.of(form, kind, play, 0)], notes)
    bounds = np.array([play, play])
    for index in np.flatnonzero(layout.sizes > 1).tolist():
        own, choices = plans[layout.roles[index]], layout.choices(index)
        for choice in choices[: 1 if len(choices) == 2 else None] if own.are_many else ():
            bounds[:, choice] = own.range(1.0 * (own.choices == choice), 1.0 * np.isin(own.choices, choices))
            if len(choices) == 2:
                bounds[:, choices[1]] = 1 - bounds[::-1, choice]
    bounds = np.where(bounds[1] - bounds[0] <= WIDE, play, bounds.clip(0, 1))
    return Listing([Equilibrium.of(form, kind, play, 0, bounds)], notes, plans)


def _pure_and_symmetric(form: PayoffTables) -> Listing:
    pure, symmetric = search_pure(form), search_symmetric(form)
    notes = [
        "Every pure equilibrium is listed." if pure else Caution("There are too many profiles to list pure equilibria.")
    ]
    split = []
    profiles = list(symmetric or [])
    if pure:
        limits.within(len(pure.payoffs), limits.LISTED_EQUILIBRIA, "pure equilibria", "Use fewer players or actions.")
        for counts, payoffs, regrets in zip(*pure, strict=True):
            if ((shares := form.layout.normalised(counts)) % 1 == 0).all():
                profiles.append(shares)
            else:
                split.append(Equilibrium(SHARES, shares, payoffs, regrets))
    profiles = checked(form, profiles)
    searched = len(profiles)
    if symmetric is not None and is_exhaustive(form):
        notes.append("Every isolated equilibrium in which all people of a role mix alike is listed.")
    else:
        how = "only as the limit of logit equilibria" if symmetric is None else "by a numerical search"
        notes.append(Caution(f"Mixed equilibria were sought {how}, so some may be missing."))
        try:
            profiles = checked(form, [*profiles, selected(form)[0]])
        except NotApplicable as error:
            if not profiles and not split:
                raise
            notes.append(f"The limit of logit equilibria is left out: {error}")
    if form.counts.max() > 1:
        notes.append("Equilibria in which people of one role mix differently are not sought.")
    alike = _with_continua(form, profiles, searched)
    return Listing([*_richest_first(form, alike), *_richest_first(form, split)], notes)


def _with_continua(form: Form, plays: list[Array], searched: int) -> list[Equilibrium]:
    """The equilibria, keeping one of those on a support that lie in a continuum."""
    found: dict[object, Equilibrium] = {}
    for index, play in enumerate(plays):
        kind = "pure" if (play % 1 == 0).all() else "mixed" if index < searched else LOGIT_LIMIT
        support = (play > 0).tobytes() if in_continuum(form, play) else None
        found.setdefault(support or index, Equilibrium.of(form, kind, play, support))
    return list(found.values())


def _richest_first(form: PayoffTables, equilibria: list[Equilibrium]) -> list[Equilibrium]:
    return sorted(equilibria, key=lambda each: -round((each.payoffs - form.lowest) @ form.counts / form.unit, 8))
