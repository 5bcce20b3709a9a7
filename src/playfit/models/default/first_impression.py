"""What people of each temperament choose before they have any experience, by reasoning through the stages."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from playfit.arrays import AnyArray, Array
from playfit.models.default.imagination import SLIGHT, Decision, Imagination, Rounds, logit

WARMTH, TEMPER = (np.arange(13) * np.array([[1], [5]]) % 13 + 0.5)[..., None, None] / 13
"""[temperament, 1, 1]: two traits, each spread evenly from 0 to 1, and nearly unrelated to one another."""
LEVELS = (1, 1, 1 / 2)
"""How common no step, one step and two steps of reasoning are thought to be. They are Poisson with mean 1."""
EXCUSE = 10
"""A loss is half excused if the others gain one part in so many of it."""


class Impression(NamedTuple):
    """Each is [temperament, cell, option]. Amounts are in standard deviations of payoffs."""

    chances: AnyArray
    worth: AnyArray
    """What the option is expected to pay, with the `feeling` that stays attached to it."""
    feeling: AnyArray
    bias: AnyArray
    """A logit score against options that are dominated, which lasts too."""


@dataclass(frozen=True)
class FirstImpression:
    """The parameters of `default` that shape a first choice."""

    acuity: float
    blur: float
    prudence: float
    intuition: float
    fairness: float
    caution: float
    coldness: float
    altruism: float
    guilt: float
    anger: float
    envy: float

    def of(self, game: Imagination) -> list[Impression]:
        """For each role."""
        found = [Impression(*np.zeros((4, len(WARMTH), *each.shape))) for each in game.even]
        beliefs, glances = [each.copy() for each in game.even], {}
        for step, decision, rounds in game.thought_through(beliefs, len(LEVELS) - 1):
            own, at, paid = found[decision.role], (slice(None), *decision.place), rounds.paid[0]
            legal, money = game.legal[decision.role][at[1:]], rounds.mean(paid)
            if step <= 1:
                unknown = np.sqrt(rounds.mean((paid - paid.mean(1, keepdims=True)) ** 2).mean(1, keepdims=True))
                # People are in doubt as far as nothing marks out their situation, and their payoff rests on others.
                stages = game.rules.roles[decision.role].stages
                is_relative = any(each.relative_to and each.order == decision.order for each in stages)
                reach = rounds.weights.sum(1, keepdims=True) * (not is_relative)
                doubt = reach * (unknown + self.blur / 3) / (unknown + self.blur)
                # With some private values, a choice matters only if the others all act alike.
                wide = game.rounds(decision, beliefs, 1) if step and reach.max() < 0.99 else rounds
                folly, waste = _folly(wide, self._felt(wide, decision, doubt))
                prudence = self.prudence / (1 + doubt) ** 2
                own.bias[at], bias = -prudence * (1 - doubt) * (folly + waste) / 2, -prudence * waste
                stays = np.maximum((1 - doubt) / 2, reach * (self.blur / (unknown + self.blur)) ** 2)
                glances[decision] = doubt, stays, bias, logit(self._instinct(game.extremes(decision)) + bias, legal)
            doubt, stays, bias, intuitive = glances[decision]
            worth = rounds.mean(self._felt(rounds, decision, doubt))
            scale = np.sqrt(rounds.mean(paid.var(0, keepdims=True)) + self.blur**2)
            reasoned = logit(self.acuity * worth / scale + bias, legal)
            chances = reasoned + self.intuition * doubt * (intuitive - reasoned)
            feeling = stays * (worth - money)
            for table, new in zip(own, (chances, money + feeling, feeling), strict=False):
                table[at] += LEVELS[step] / sum(LEVELS[bool(step) : step + 1]) * (new - table[at])
            belief, thought = beliefs[decision.role], (reasoned if step else chances).mean(0)
            belief[at[1:]] += LEVELS[step] / sum(LEVELS[: step + 1]) * (thought - belief[at[1:]])
        return found

    def _felt(self, rounds: Rounds, decision: Decision, doubt: Array) -> Array:
        """[temperament, option, round]: one's payoff, with what one feels about those whom the choice affects."""
        own, others = rounds.paid[0], rounds.paid[1:]
        heed = others.std(1, keepdims=True)
        heed /= heed.sum(0) + SLIGHT
        due = np.maximum((others - own).mean((1, 2), keepdims=True), 0)  # the lead that the game itself gives them
        parts = others - others.mean(1, keepdims=True), np.maximum(own - others, 0), np.maximum(others - own - due, 0)
        theirs, ahead, behind = ((heed * each).sum(0) for each in parts)
        care = (1 - doubt.mean() / 2) * (self.altruism * theirs - self.guilt * ahead)
        spite = self.anger if decision.answers else self.envy * (1 + doubt.mean()) / 2
        return np.asarray(own + (WARMTH - self.coldness) * care - TEMPER**2 * spite * behind**2)

    def _instinct(self, extremes: Rounds) -> Array:
        """A pull towards options that can lead to an outcome good for all, and towards those whose worst is best."""
        worst, hope = -extremes.best(-extremes.paid[0]), extremes.best(extremes.paid.min(0))
        return np.asarray(self.fairness * hope + self.caution * worst / (np.ptp(worst, 1, keepdims=True) + self.blur))


def _folly(rounds: Rounds, felt: Array) -> tuple[Array, Array]:
    """How nearly each option is dominated by the best, from 0 to 1; and how much of that helps nobody.

    The first is the fourth power of the mean loss against the best, over the mean distance between the two.
    """
    worth, helps = rounds.mean(felt), rounds.mean(rounds.paid[1:].sum(0))
    best = logit(3 * worth / SLIGHT, True)
    apart = np.stack([rounds.mean(abs(felt - best[:, [cell]] @ felt))[:, cell] for cell in range(worth.shape[1])], 1)
    loss, helps = (np.maximum(each - (best * each).sum(2, keepdims=True), 0) for each in (-worth, helps))
    folly = (loss / (apart + SLIGHT)) ** 4
    return folly, folly * loss / (loss + EXCUSE * helps + 1e-12)
