"""The options of a fit to choices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from playfit.errors import InputError, listing, option, unknown
from playfit.estimation.likelihood.covariates import columns_of
from playfit.estimation.likelihood.forecasting.forecaster import Criterion
from playfit.estimation.likelihood.forecasting.traits import Draws
from playfit.estimation.likelihood.search.multistart import STARTS
from playfit.estimation.likelihood.subjects import BY_PERSON

BLOCKS = 5
"""In which whole paths are checked."""
Heterogeneity = Literal["random", "none"]
HoldOut = Literal["units", "games", "rounds"]


@dataclass(frozen=True)
class LikelihoodSettings:
    """The keywords of `fit` and `compare` that apply to choices, with their defaults."""

    heterogeneity: Heterogeneity | None = None
    """By default, coefficients are random wherever they can be."""
    criterion: Criterion = "likelihood"
    first_round: bool | None = None
    """Whether to estimate the first round's probabilities. By default they are, unless the game sets them."""
    from_round: int = 1
    by: Sequence[str] = ()
    differ: Sequence[str] | None = None
    """The parameters that differ between treatments. By default all do."""
    covariates: Mapping[str, str] | None = None
    """By parameter, a formula of columns."""
    random: Sequence[str] | None = None
    """The parameters that vary between people. By default all do, wherever they can."""
    correlated: bool = False
    types: int = 1
    profile: bool = False
    bootstrap: int = 0
    cluster_by: str | None = None
    folds: int = 5
    hold_out: HoldOut = "units"
    blocks: int = BLOCKS
    starts: int = STARTS
    searches_once: bool = False
    """Whether the first maximum found will do, as it does in a default list unless `starts` is given."""
    begin: tuple[float, ...] = ()
    """A point that is known to be near the pooled maximum. One local search from it is then all."""
    is_repeated: bool = False
    """Whether many fits of this shape follow, so that compiling with more effort pays."""
    draws: int | None = None
    samples: int | None = None
    seed: int = 0
    workers: int | None = 1
    """Threads within the one fit."""

    def __post_init__(self) -> None:
        for name in ("by", "differ", "random"):
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, tuple(dict.fromkeys([given] if isinstance(given, str) else given)))
        if self.random == ():
            vars(self).update(random=None, heterogeneity=self.heterogeneity or "none")
        if not isinstance(self.covariates or {}, Mapping):
            raise InputError("give a formula for each parameter, as in `covariates={'lam': 'age + treat'}`.")
        for name, allowed in {"heterogeneity": Heterogeneity, "criterion": Criterion, "hold_out": HoldOut}.items():
            if getattr(self, name) not in (None, *get_args(allowed)):
                raise unknown(name, getattr(self, name), get_args(allowed))
        for name, most in {"types": 8, "starts": 64}.items():
            if not 1 <= getattr(self, name) <= most:
                raise InputError(f"{name} is {getattr(self, name)}. Give a number from 1 to {most}.")
        if self.bootstrap and not 20 <= self.bootstrap <= 100_000:
            raise InputError(
                f"bootstrap is {self.bootstrap}. Give from 20 to 100,000 resamples; 200 or more for a paper."
            )
        if self.bootstrap and (self.profile or self.by_person):
            raise InputError("`bootstrap=` resamples people, so leave out `profile=` and `by='person'`.")
        if self.by_person and self.heterogeneity == "random":
            raise InputError("`by='person'` fits each person alone, so leave out `heterogeneity=`.")
        given = [option(name) for name in ("covariates", "differ", "random", "correlated") if getattr(self, name)]
        if self.by_person and (given or len(self.by) > 1):
            raise InputError(f"`by='person'` fits each person alone, so leave out {listing(given) or 'other columns'}.")
        if self.differ is not None and not self.by:
            raise InputError("`differ=` says which parameters differ by treatment. Name the treatments with `by=`.")
        if self.heterogeneity == "none" and (self.random or self.correlated):
            raise InputError("`random=` and `correlated=` let people differ, so leave out `heterogeneity='none'`.")

    @property
    def by_person(self) -> bool:
        return any(name in BY_PERSON for name in self.by)

    @property
    def asks_for_random(self) -> bool:
        """Whether coefficients must be random, even where by default they would not be."""
        return self.heterogeneity == "random" or bool(self.random) or self.correlated

    @property
    def covariate_columns(self) -> list[str]:
        return columns_of((self.covariates or {}).values())

    @property
    def draw_counts(self) -> Draws:
        return Draws.of(self.draws, self.samples)
