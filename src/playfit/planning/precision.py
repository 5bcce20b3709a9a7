"""The chance that a fit pins down a model's parameter, or finds a slope in it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from playfit.errors import NotConverged, listing, unknown
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.models.naming import RoleModels
from playfit.planning.criteria import Criterion, Curve
from playfit.planning.experiments import Experiment
from playfit.planning.recovery import freed, replicate_once, seed_of
from playfit.planning.slopes import Slopes
from playfit.tasks import Work


@dataclass(frozen=True)
class Precision(Criterion):
    """To tell some estimates from values `gaps` away, by the errors of one large experiment."""

    gaps: Mapping[str, float]
    settings: LikelihoodSettings
    slopes: Slopes | None

    @property
    def aim(self) -> str:
        return f"detect a difference in {listing(self.gaps)}"

    def notes(self, *_: object) -> list[str]:
        how = "pooled" if self.settings.heterogeneity else "with random coefficients"
        if self.slopes:
            return [
                f"Each experiment is fitted {how}, and tests the slope at {self.alpha:g}. Only these sizes are tried."
            ]
        method = f"Each test is two-sided at {self.alpha:g}, with the errors of one large experiment fitted {how}."
        return [f"{method} A small one can do worse, so confirm it with `recover`."]

    def curves(self, truth: RoleModels, experiment: Experiment, seed: int, effort: float) -> list[Curve]:
        if self.slopes and effort == 1:  # only a search goes by one experiment. The table is `refitted`
            return []
        size, own = experiment.large_size(effort), freed(truth, experiment.game)
        # Under the model that is fitted, people's scores are uncorrelated, and errors by person are the less noisy.
        settings = replace(self.settings, seed=seed, cluster_by=None if truth.population else "subject")
        people, groups = self.people(truth, experiment), size * experiment.pool
        table, _ = replicate_once(experiment.games, people, own.label, [own], groups, settings, self.slopes)
        if table is None:
            raise NotConverged(f"no fit of {own.label} converged, so this design cannot estimate it.")
        errors, curves = table.set_index("parameter")["std_error"].fillna(np.inf) * size**0.5, list[Curve]()
        for name, gap in self.gaps.items():
            if not (rows := [row for row in errors.index if f".{row}".endswith(f".{name}")]):  # it may be a role's
                raise unknown("parameter to estimate", name, errors.index)
            curves.append(_Estimate(self, experiment, name, gap, errors[rows[0]]))
        return curves

    def refitted(
        self, truth: RoleModels, experiment: Experiment, sizes: list[int], replications: int, seed: int, work: Work
    ) -> Curve:
        """The first slope's curve from fitting every experiment. Few units do worse than a large one suggests."""
        (name, slope), own = next(iter(self.gaps.items())), freed(truth, experiment.game)
        played = experiment.games, self.people(truth, experiment), own.label, [own]
        seeded = [replace(self.settings, seed=seed_of(seed, 10 + k), is_repeated=True) for k in range(replications)]
        arguments = [(*played, size * experiment.pool, each, self.slopes) for size in sizes for each in seeded]
        found = [
            table is not None and table["p_value"][table["parameter"].str.endswith(name)].iloc[0] <= self.alpha
            for table, _ in work.run(replicate_once, arguments, "Simulating and fitting")
        ]
        powers = dict(zip(sizes, np.reshape(found, (len(sizes), -1)).mean(1), strict=True))
        return _Refitted(self, experiment, name, slope, np.nan, powers, replications)


@dataclass(frozen=True)
class _Estimate(Curve):
    name: str
    effect: float
    error: float
    """At size 1."""

    def needed(self) -> float:
        return self.criterion.needed_for(self.effect, self.error)

    def at(self, size: int) -> dict[str, object]:
        error, degrees = self.error / size**0.5, sum(self.experiment.units(size).values()) - 1
        critical, shift = stats.t.isf(self.criterion.alpha / 2, degrees), self.effect / error
        power = np.sum(stats.nct.sf(critical, degrees, [shift, -shift]))
        smallest = self.criterion.detectable(error, degrees)
        return {
            "test": self.name,
            "power": power,
            "difference": self.effect,
            "std_error": error,
            "detectable": smallest,
        }


@dataclass(frozen=True)
class _Refitted(_Estimate):
    powers: Mapping[int, float]
    replications: int

    def at(self, size: int) -> dict[str, object]:
        power = self.powers[size]
        return {"power": power, "mc_error": np.sqrt(power * (1 - power) / self.replications), "difference": self.effect}
