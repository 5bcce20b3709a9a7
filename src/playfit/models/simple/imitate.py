from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models.axes import ByAction
from playfit.models.payoff_tables import expected_payoffs, listed_situations, simultaneous_rules
from playfit.models.setting import Feedback, Setting
from playfit.models.simple.of_thumb import RuleOfThumb


class Imitate(RuleOfThumb):
    """Imitate the best: copy last round's highest earner in one's own group and role, oneself included.

    Each of several who tie is as likely to be copied. It follows the usual statement.
    """

    needs = "full"
    solves_game = True

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        rules = simultaneous_rules(game, self.name)
        if rules.roles[role].count == 1:
            raise NotApplicable(
                f"model {self.name} copies others of one's own role, and a group of {game.source} has only one"
                f" {rules.roles[role].name}."
            )
        if rules.payoff_names(role) & {draw.name for draw in rules.chance} or game.rules.chance != rules.chance:
            raise NotApplicable(
                f"model {self.name} works out what each action earned, and in {game.source} that depends on chance."
            )
        return {"earnings": expected_payoffs(game, role, self.name)}

    def prescribe(self, feedback: Feedback, setting: Setting) -> ByAction:
        actions, earned = self._peers(feedback, setting)
        best = earned >= earned.max(0) - setting.slack(abs(earned).max(0))
        copied = best[:, None] & (actions[:, None] == np.arange(setting.shape[1])[:, None])
        return setting.proportional(copied.sum(0, keepdims=True).astype(float))

    def _peers(self, feedback: Feedback, setting: Setting) -> tuple[jax.Array, jax.Array]:
        """What each member of one's role did and earned, as [member, person]. Feedback only counts their actions."""
        rules, by_role = setting.rules, []
        for index, (role, counts) in enumerate(zip(rules.roles, feedback.others, strict=True)):
            up_to = jnp.cumsum((counts + feedback.realised if index == setting.role else counts)[0], axis=0)
            by_role.append((up_to[:-1] < np.arange(role.count)[:, None, None] + 0.5).sum(1))
        group, own = jnp.concatenate(by_role), by_role[setting.role]
        seats, situation = rules.first_seat(setting.role) + np.arange(len(own)), jnp.zeros_like(own)
        for other, step in enumerate(listed_situations(rules, setting.role, self.name).steps):
            situation = jnp.asarray(step)[situation, group[other + (other >= seats)]]
        earnings = setting.prepared["earnings"]
        return own, earnings[own, situation, np.arange(earnings.shape[-1])]
