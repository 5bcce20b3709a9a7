"""From play that is nearly an equilibrium to one that is, and from there to its neighbours."""

import numpy as np

from playfit.arrays import Array
from playfit.equilibrium.forms import Form

NEGLIGIBLE = 1e-13
MOST_PROBES = 16


def refined(form: Form, probabilities: Array) -> Array | None:
    """A nearby equilibrium that uses no new choice, if Newton's method finds one.

    Each step is the least change, relative to each probability, that makes the choices in use pay as well as the best.
    """
    layout = form.layout
    tied = np.zeros(len(layout), dtype=bool)
    for _ in range(50):
        probabilities = layout.normalised(probabilities * (probabilities > NEGLIGIBLE))
        with np.errstate(divide="ignore"):
            gains, jacobian = form.gains_and_jacobian(np.log(probabilities))
        best = layout.best(layout.best_values(gains))
        tied[best[layout.reach(probabilities) > 0]] = True
        values = layout.carried_up(np.column_stack([gains, jacobian]), best)
        shortfalls = (values[best][layout.set_of] - values)[tied | (layout.plan(probabilities) > 0)]
        if shortfalls[:, 0].max() <= 1e-15:
            break
        sums = (layout.set_of == np.arange(len(best))[:, None]) * probabilities
        system, errors = np.vstack([shortfalls[:, 1:], sums]), np.append(shortfalls[:, 0], np.zeros(len(best)))
        change = np.linalg.lstsq(system, errors, rcond=1e-11)[0]
        probabilities = layout.normalised(probabilities * (1 - change))
        if abs(change).max() < 1e-13:
            break
    return probabilities if form.is_equilibrium(probabilities) else None


def in_continuum(form: Form, equilibrium: Array) -> bool:
    """Whether other equilibria are found both near this one and ten times nearer. False is no proof of isolation."""
    layout, random = form.layout, np.random.default_rng(0)
    values = layout.best_values(form.gains(equilibrium))
    losses = (values[layout.best(values)][layout.set_of] - values) * form.unit
    spare = (losses <= form.allowed_regrets[layout.role_of]) & (equilibrium == 0)
    spare &= layout.reach(equilibrium)[layout.set_of] > 0
    alone = [np.arange(len(layout)) == choice for choice in np.flatnonzero(spare)[:MOST_PROBES]]

    def leads_away(target: Array, share: float) -> bool:
        start = equilibrium + share * (target - equilibrium)
        moved = abs(layout.plan(start) - layout.plan(equilibrium)).max()
        if moved < 1e-8 or (found := refined(form, start)) is None:
            return False
        return bool(moved / 100 < abs(layout.plan(found) - layout.plan(equilibrium)).max() < 5 * moved)

    for added in [equilibrium > 0, *alone, *([spare] if len(alone) > 1 else [])]:
        target = layout.normalised(random.uniform(0.2, 1, len(layout)) * ((equilibrium > 0) | added))
        if leads_away(target, 1e-2) and leads_away(target, 1e-3):
            return True
    return False
