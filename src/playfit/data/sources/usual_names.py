"""What labs call their columns, as far as finding a header and joining files need to know."""

from collections.abc import Collection, Iterable

from playfit.data.sources.cells import plain

SESSION = frozenset({"session", "sessionid", "sessioncode", "sessionnumber"})
SUBJECT = frozenset(
    {"subject", "subjectid", "subj", "subjid", "sub", "participant", "participantid", "participantcode"}
)
MATCH = frozenset({"match", "matchnumber", "supergame", "sgame"})
ROUND = frozenset({"round", "roundnumber", "period", "trial"})
GROUP = frozenset({"group", "groupid", "groupnumber", "gid", "pair", "pairid", "idinsubsession"})
ROLE = frozenset({"role", "idingroup"})
ACTION = frozenset({"action", "choice", "decision"})
PAYOFF = frozenset({"payoff", "profit"})
TIMEOUT = frozenset({"timedout", "timeout", "timeouthappened"})

LABELS = SESSION | SUBJECT | MATCH | ROUND | GROUP | ROLE | {"id", "player", "idinsession", "participantlabel"}
"""The columns that say whose row it is, and when."""


def bare(name: str) -> str:
    """A column's name without case and punctuation, or the prefix that oTree gives the fields of a round."""
    prefix, _, field = name.partition(".")
    return plain(field if field and prefix.casefold() in ("player", "group", "subsession") else name)


def first_named(columns: Iterable[str], usual: Collection[str]) -> str | None:
    return next((name for name in columns if bare(name) in usual), None)
