"""The chance that a test on independent units detects a contrast between conditions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd
from scipy import stats

from playfit.api.trust import is_as_tested
from playfit.arrays import Array
from playfit.data.conditions import settings_of
from playfit.describing.contrasts import Arm, Contrast
from playfit.engine.averages import cells_of
from playfit.errors import InputError, counted, listing
from playfit.games import Game
from playfit.models.naming import RoleModels, role_models
from playfit.notes import Caution, Detail
from playfit.planning.criteria import Criterion, Curve, Outlook
from playfit.planning.experiments import MOST_UNITS, Experiment
from playfit.planning.unit_means import unit_means
from playfit.report.result import Result
from playfit.shell import command_line, flag

PLAUSIBLE = ("default", "explorer", "nfp")
"""One of reasoning, one of experience alone and one of beliefs. None depends on the unit of the payoffs."""
LASTING = 0.4
"""The correlation between two rounds of a unit that is typical of real experiments."""
_EFFICIENCY = Caution("efficiency is the mean payoff, which a treatment can move with no change in behaviour.")


def usual_statistic(game: Game, *others: Game) -> str:
    """One of the round's first decision, which is the same in all conditions for people who ignore the treatment."""
    names, choices = [name for _, _, name in cells_of(game, 1)], [s for s in game.rules.stages if len(s.actions) > 1]
    if first := min(choices, key=lambda stage: stage.order, default=None):
        role, is_same = game.roles[first.role], all(first.actions == each.roles[first.role].actions for each in others)
        usual = f"rate_{first.actions[1]}" if len(first.actions) == 2 else "mean_action"
        if is_same and not (first.ends or first.only_if) and usual in game.rules.statistic_names(first.role):
            return f"{role.name}:" * (len(game.roles) > 1) + usual
    raise InputError(
        f"say which statistic the test is on, with `statistic=`. Choose from: {listing(dict.fromkeys(names))}."
    )


@dataclass(frozen=True)
class Detection(Criterion):
    """To find `contrasts` in a statistic. `lasting` is as in `unit_means`, or None to let each model say."""

    statistic: str
    contrasts: Sequence[Contrast]
    block: tuple[int, int]
    replications: int
    lasting: float | None

    def __post_init__(self) -> None:
        if not 0 <= (self.lasting or 0) <= 1:
            raise InputError("give `lasting=` as a correlation from 0 to 1.")

    @property
    def aim(self) -> str:
        return f"detect a difference in {self.statistic}"

    def curves(self, truth: RoleModels, experiment: Experiment, seed: int, effort: float) -> list[Curve]:
        def means(models: RoleModels, effort: float) -> dict[Arm, Array]:
            people = self.people(models, experiment)
            return unit_means(people, experiment, self.statistic, self.block, self._lasting(truth), seed, effort)

        arms = means(truth, effort)
        curves = [_Effect(self, experiment, contrast, arms, 0.0, seed) for contrast in self.contrasts]
        if effort < 1:
            return [*curves]
        # The simulated units should be many times as many as any design that the result may recommend.
        needs = [needed for each in curves if (needed := each.needed()) < 1.2 * MOST_UNITS]
        if (more := 30 * max(needs, default=0) / arms[experiment.arms[0]].size) > 1.5:
            arms = means(truth, more)
        nearby = [means(each, 0.5) for each in _nearby(truth, experiment.game)]
        return [replace(each, arms=arms, doubt=_doubt(each.contrast, nearby)) for each in curves]

    def _lasting(self, truth: RoleModels) -> float:
        if self.lasting is not None:
            return self.lasting
        if truth.population and (shares := truth.population.lasting) is not None:
            return next((own for name, own in shares.items() if f":{name}".endswith(f":{self.statistic}")), LASTING)
        return LASTING * is_as_tested(truth)

    def means(self, found: list[Outlook]) -> Result:
        rows = [
            (each.model, name, own.mean(), own.var())
            for each in found
            for arm, means in cast(_Effect, each.curves[0]).arms.items()
            for name, own in zip(arm, means, strict=True)
        ]
        table = pd.DataFrame(rows, columns=["model", "condition", "mean", "sd"])
        table = table.groupby(["model", "condition"], sort=False, as_index=False).mean()
        return Result(title=f"{self.statistic} over independent units", table=table.assign(sd=table["sd"] ** 0.5))

    def notes(self, experiment: Experiment, truths: list[RoleModels]) -> list[str]:
        games, first = experiment.games, self.contrasts[0]
        level = f"{self.alpha:.3g}" + " each, by Bonferroni's correction" * (len(self.contrasts) > 1)
        rounds = "block {} of {}".format(*self.block) if self.block[1] > 1 else "all rounds"
        pools = [experiment.pool] if experiment.same_people else [g.protocol.groups_per_pool for g in games.values()]
        units = " and ".join(sorted({"pools" if pool > 1 else "groups" for pool in pools}))
        notes = [
            f"The {first.test} test of {' and of '.join(each.text for each in self.contrasts)} is two-sided at {level},"
            f" on the means of independent {units} over {rounds}.",
            *self._assumptions(truths),
            *[Detail("The t test is Student's, or Welch's where sizes or weights differ.")] * (first.test == "t"),
            Detail(f"The data need a column `condition` ({listing(games)}), and one for each parameter that varies."),
        ]
        if experiment.same_people:
            orders = "; ".join(map(listing, experiment.arms))
            notes[0] += f" It is paired, and allows for the order. Units are shared evenly among these: {orders}."
        if len(settings_of(games).drop_duplicates()) == 1:
            notes.append(Caution("The conditions do not differ: the treatment sets what the game already has."))
        if self.statistic.endswith("efficiency"):
            notes.append(_EFFICIENCY)
        return notes

    def _assumptions(self, truths: list[RoleModels]) -> Iterator[str]:
        """How much units differ under each model, and how sure its effect is."""
        least = {each.label: self._lasting(each) for each in truths}
        for value in dict.fromkeys(filter(None, least.values())):
            models = listing(name for name in least if least[name] == value)
            yield f"Under {models}, two rounds of a unit are taken to have a correlation of at least {value:.2g}."
        if self.lasting is None and (named := [e.label for e in truths if not (e.population or least[e.label])]):
            remedy = f"Give a fit to a pilot, or `lasting={LASTING}`."
            yield Caution(f"Real units tend to differ more than under {listing(named)}, and to need more. {remedy}")
        elif LASTING in least.values():
            yield "Real units can differ twice or half as much, and a size goes with the square of that. A pilot tells."
        for each in truths:
            if each.population and (errors := each.population.player_types[0].errors) is not None:
                yield Detail(
                    f"Each experiment draws its effect with the error that the estimates of {each.label} give it."
                )
                if count := int((abs(errors).sum(0) < 1e-12).sum()):
                    yield Caution(
                        f"{each.label} has no error for {counted(count, 'estimate')}, so power may be overstated."
                    )

    def command(self, source: str, parameters: Mapping[str, object], protocol: Mapping[str, object]) -> str:
        """The command that runs these tests on a file."""
        options: dict[str, list[str]] = {
            "game": [source],
            "parameters": [f"{name}={value}" for name, value in parameters.items()],
            "protocol": [f"{key}={value}" for key, value in protocol.items()],
            "by": ["condition"],
            "statistic": [self.statistic],
            "test": [self.contrasts[0].test],
            "block": ["{}/{}".format(*self.block)] * (self.block[1] > 1),
            "contrast": [each.text for each in self.contrasts],
        }
        words = (word for name, values in options.items() for value in values for word in (flag(name), value))
        return command_line(["playfit", "describe", "DATA.csv", *words])


def _nearby(truth: RoleModels, game: Game) -> list[RoleModels]:
    """A fit's people a standard error away, on both sides in each direction in which it is uncertain."""
    if not (people := truth.population) or (errors := (first := people.player_types[0]).errors) is None:
        return []
    moved = [(first.moved(side * step), *people.player_types[1:]) for step in errors for side in (-1, 1)]
    return [role_models(replace(people, player_types=each), game) for each in moved]


def _doubt(contrast: Contrast, nearby: list[dict[Arm, Array]]) -> float:
    """The standard error of the effect, from the means of the `_nearby` people."""
    effects = np.reshape([np.mean(sum(contrast.values(each).values())) for each in nearby], (-1, 2))
    return float(np.linalg.norm(np.diff(effects)) / 2)


@dataclass(frozen=True)
class _Effect(Curve):
    """Experiments are drawn from each arm's simulated means. Each draws its own effect, with a fit's `doubt`."""

    criterion: Detection
    contrast: Contrast
    arms: Mapping[Arm, Array]
    doubt: float
    seed: int

    @cached_property
    def values(self) -> dict[Arm, Array]:
        return self.contrast.values(self.arms)

    @property
    def effect(self) -> float:
        return round(float(sum(own.mean() for own in self.values.values())), 12)

    def needed(self) -> float:
        size = self.experiment.sizes[0]
        return self.criterion.needed_for(self.effect, self._error(size) * size**0.5)

    def at(self, size: int) -> dict[str, object]:
        units, count = self.experiment.units(size), self.criterion.replications
        # Drawn unit by unit, so that a larger design holds the smaller one and the curve is smooth.
        drawn = [
            own[np.random.default_rng([self.seed, 3, place]).integers(len(own), size=(units[arm], count))]
            for place, (arm, own) in enumerate(self.values.items())
        ]
        drawn[0] = drawn[0] + self.doubt * np.random.default_rng([self.seed, 4]).normal(size=count)
        tested, error, whole = self.contrast.tested(drawn), self._error(size), np.sum([*self.values.values()], axis=0)
        power = float((tested.p_value <= self.criterion.alpha).mean())
        # The simulated units are themselves a sample, so their effect and their spread have errors too.
        of_units = stats.norm.pdf(stats.norm.ppf(power)) ** 2 * (whole.var() + self.effect**2 / 2) / len(whole)
        return {
            "test": self.contrast.text,
            "power": power,
            "mc_error": np.sqrt(power * (1 - power) / count + of_units / error**2),
            "difference": self.effect,
            **({"difference_error": self.doubt} if self.doubt else {}),
            "detectable": self.criterion.detectable(error, float(np.median(tested.degrees))),
        }

    def _error(self, size: int) -> float:
        units = self.experiment.units(size)
        return max(float(np.sqrt(sum(own.var() / units[arm] for arm, own in self.values.items()))), 1e-9)
