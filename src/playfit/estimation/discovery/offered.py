"""The terms and gates that a search tries. They follow from the game and the data's columns, and from no choice."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from playfit.data.further_columns import numbers_in
from playfit.errors import InputError, NotApplicable
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.forecasting.role_data import role_replay
from playfit.models import Rule, Term
from playfit.models.naming import OneModel, load_model
from playfit.models.positions import Positions
from playfit.models.terms.past import OUTCOMES
from playfit.models.terms.term import TIMES
from playfit.models.terms.trace import SPREADS, Trace

_FEW, _MOST_RECORDS, _MOST_APART = 9, 500, 4
"""The most actions that are each told apart; numbers that a term remembers; and stages or parameters that are gates."""


def offered(choices: Choices, given: Sequence[OneModel]) -> tuple[list[Term], list[Term]]:
    """The terms, with those `given` and those of any columns among them; and a `stay` behind each gate, or none."""
    panel, roles = choices.panel, [choices.panel.game.roles[role] for role in choices.roles]
    width, is_ordered = max(role.width for role in roles), any(role.scales for role in roles)
    columns = columns_among(given)
    stated = [name for name in columns if names_actions(choices, name)]
    for name in columns:
        if not name.isidentifier():
            raise InputError(f"a rule cannot name the column {name}. Copy it to a plain name, with `derive=`.")
    own = [_term(each) for each in given if each not in columns]
    shifts = [""] * is_ordered + [", by=0", ", by=1", ", by=-1"][: 3 if 2 < width <= _FEW else 1]
    texts = [*_texts(width, is_ordered), *(f"stated(column={name}{by})" for name in stated for by in shifts)]
    whens = [f"when={case}" for case in (*OUTCOMES, *TIMES) if is_ordered or OUTCOMES.get(case) != "side"]
    varying = [name for name in panel.game.signals if len({game.parameters[name] for game in panel.games}) > 1]
    kinds = ["", *whens, *(f"times={name}" for name in dict.fromkeys([*varying[:_MOST_APART], *columns]))]
    kinds += [f"when={when}, times={name}" for when, name in product(("opening", "late"), varying[:_MOST_APART])]
    parts = dict.fromkeys(each.name for role in roles for each in (role.stages if role.stages[1:] else [role]))
    onlys = [f"only={name}" for name in parts if name.isidentifier() and len(parts) > 1][:_MOST_APART]
    gated = [f"stay({gate}, {only})" for only, gate in product(["", *onlys], kinds)]
    is_seen = any(stage.cells > 1 for role in roles for stage in role.stages)
    pooled = [f"own({each}, cells=all)" for each in ("form=log", "spread=close, form=log", "spread=near, form=log")]
    texts += ["own(cells=all)", "obtained(cells=all)", *pooled[: 3 if is_ordered else 1]] * is_seen
    terms = [
        t for t in map(_term, texts) if not isinstance(t, Trace) or t.situations(width) <= 1 + _MOST_RECORDS / width
    ]
    gates = [_term(each) for each in gated if is_seen or "when=seen" not in each]
    served = set(map(_reads, _served(choices, list({_reads(term): term for term in (*terms, *gates)}.values()))))
    terms, gates = ([term for term in each if _reads(term) in served] for each in (terms, gates))
    return [*terms, *own], gates


def columns_among(given: Sequence[OneModel]) -> list[str]:
    return [each for each in given if isinstance(each, str) and not {":", "("} & set(each)]


def names_actions(choices: Choices, name: str) -> bool:
    """Whether a column can be read as actions or amounts. Codes such as 1 to 3 for three labelled actions cannot."""
    roles = [(choices.panel.game.roles[role], numbers_in(choices.panel, name, role)) for role in choices.roles]
    return any(role.scales or np.isin(numbers, role.action_values).all() for role, numbers in roles)


def _term(text: OneModel) -> Term:
    if not isinstance(term := load_model(text), Term):
        raise InputError(f"{term!r} is no term. Subclass playfit.Term, or rank it beside the rule with `model=`.")
    return term


def _texts(width: int, is_ordered: bool) -> list[str]:
    texts = ["forgone", "obtained", "stay", "own", "own(form=log)", "others", "best", "surprise", "tried", "regret"]
    texts += ["ahead", "prospect", "envy", "guilt", "cycle", *["lean(to=1)"] * (width > 2)]
    if width <= _FEW:
        for after in ("action", "others", "action_others", "action_agreement", "action_luck", "action_rank"):
            texts += [f"own(after={after})", f"own(after={after}, form=log)"]
        for name, after in product(("own", "others", "forgone"), ("action", "others", "action_others")):
            texts += [f"{name}(after={after}, back=2)", *[f"{name}(after={after})"] * (name != "own")]
        texts += [f"lean(to={to + 1})" for to in range(1, width)]
    if 2 < width <= _FEW:
        texts += ["step(by=1)", "step(by=-1)", "own(frame=replies)", "forgone(frame=replies)"]
        texts += ["own(frame=moves, after=rank, back=2)", "forgone(frame=moves, after=rank, back=2)"]
    for after in ("", ", after=luck", ", after=rank") * (width > 2):
        texts += [f"own(frame=moves{after})", f"own(frame=moves{after}, form=log)", f"forgone(frame=moves{after})"]
    if is_ordered:
        texts += ["amount", "ends", "towards", "average", "others(spread=near)", *["focal"] * (width > _FEW)]
        for name, spread in product(("own", "average", "best"), list(SPREADS)[width <= _FEW :]):
            texts += [
                f"{name}(spread={spread})",
                *[f"{name}(spread={spread}, form=log)"] * (spread in ("close", "near")),
            ]
    return texts


def _reads(term: Term) -> tuple[object, ...]:
    """What tells apart terms that need different things of the game or the data."""
    aspects = frozenset(term.aspects & {"rank", "luck", "action"})
    return term.needs, aspects, type(term).prepare, term.parameters["weight"].unit


def _served(choices: Choices, terms: list[Term]) -> list[Term]:
    """Those for which people saw what the term reads, and the data have it. Trying many at once saves time."""
    try:
        for part, at in choices.by_shape(rule := Rule(*(term.at(weight=1) for term in terms))):
            for role in part.roles:
                role_replay(part, role, rule, Positions(), np.ones((0, 1)), 0 * at, at)
    except NotApplicable:
        half = len(terms) // 2
        return _served(choices, terms[:half]) + _served(choices, terms[half:]) if half else []
    return terms
