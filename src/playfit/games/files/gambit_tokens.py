"""The words of a Gambit file: quoted text, braces, and exact numbers."""

import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import TypeVar

from playfit import limits
from playfit.errors import InputError

T = TypeVar("T")

_TOKEN = re.compile(r'"(?:[^"\\]++|\\"?)*+"|[{},"]|[^\s{},"]+')  # a backslash escapes nothing but a quote
_NUMBER = re.compile(r"[+-]?(?:\d{1,400}/(?=0*[1-9])\d{1,400}|(?=\.?\d)\d{0,400}(?:\.\d{0,400})?(?:[eE][+-]?\d{1,3})?)")


class Tokens:
    """A cursor over a file. Its methods take the next token, or say what should have stood there."""

    def __init__(self, text: str) -> None:
        self._text, self._matches = text, _TOKEN.finditer(text)
        self._position = self._next_position = 0
        self.next = ""
        self._advance()

    @property
    def line(self) -> int:
        """That of the last token taken."""
        return self._text.count("\n", 0, self._position) + 1

    def _advance(self) -> str:
        taken, self._position = self.next, self._next_position
        match = next(self._matches, None)
        self.next, self._next_position = (match.group(), match.start()) if match else ("", self._position)
        return taken

    def _take(self, fits: object, wanted: str) -> str:
        token = self._advance()
        if not fits:
            found = {"": "the end of the file", '"': "a quote that is never closed"}.get(token, f"`{token:.40}`")
            raise InputError(f"found {found} where {wanted} should be. Correct the file there.")
        return token

    def word(self, *allowed: str) -> str:
        return self._take(self.next in allowed, " or ".join(f"`{word}`" for word in allowed))

    def skip(self, word: str) -> bool:
        """Take the next token if it is this one."""
        return self.next == word and bool(self._advance())

    @property
    def at_text(self) -> bool:
        return len(self.next) > 1 and self.next[0] == '"'

    def text(self, what: str) -> str:
        quoted = self._take(self.at_text, f"{what} in straight quotes")
        return " ".join(quoted[1:-1].replace('\\"', '"').split())

    def whole(self, what: str) -> int:
        return int(self._take(re.fullmatch(r"[0-9]{1,18}", self.next), f"{what}, a whole number,"))

    def number(self, what: str) -> Fraction:
        """A number, and any comma after it."""
        token = self._take(_NUMBER.fullmatch(self.next), f"{what}, such as 3, 0.8 or 5/2,")
        if abs(number := Fraction(token)) > limits.PAYOFF:
            raise InputError(f"{token:.40} is past the limit of {limits.PAYOFF:g}. Use a larger unit.")
        self.skip(",")
        return number

    def probability(self) -> tuple[Fraction, Fraction]:
        """A number, and how far rounding can have moved it: half a unit in its last decimal place, if it has one."""
        written = self.next
        number = self.number("its probability")
        decimals = 0 if "/" in written else -int(Decimal(written).as_tuple().exponent)
        return number, Fraction(1, 2 * 10**decimals) if decimals > 0 and number else Fraction(0)

    def braced(self, item: Callable[[], T], most: int, what: str) -> list[T]:
        """One or more items between braces."""
        self.word("{")
        items = [item()]
        while not self.skip("}"):
            items.append(item())
            limits.within(len(items), most, what, "Use a smaller game.")
        return items

    def payoffs(self, players: int) -> tuple[Fraction, ...]:
        """One for each player, and the closing brace."""
        payoffs: list[Fraction] = []
        while not self.skip("}"):
            payoffs.append(self.number("a payoff or `}`"))
        if len(payoffs) != players:
            raise InputError(
                f"an outcome has {len(payoffs)} payoffs for {players} players."
                " Give one for each, and write decimals with a point."
            )
        return tuple(payoffs)

    def end(self, what: str) -> None:
        if self.next:
            raise InputError(
                f"`{self._advance():.40}` is surplus: it comes after {what}."
                " Remove it, or correct what comes before, with decimals written with a point."
            )


class Labels:
    """Makes labels usable as names: an empty one takes a default, and a repeated one a suffix."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def name(self, label: str, default: str) -> str:
        name = base = label or default
        while name.casefold() in self._uses:
            self._uses[base.casefold()] += 1
            name = f"{base}_{self._uses[base.casefold()]}"
        self._uses[name.casefold()] = 1
        return name


def distinct(labels: Iterable[str], prefix: str = "") -> Iterator[str]:
    """The labels as names, an empty one called by its position."""
    names = Labels()
    return (names.name(label, f"{prefix}{place}") for place, label in enumerate(labels, 1))
