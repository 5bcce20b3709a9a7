"""The fit of all designs at once, by Gauss-Newton steps on common random numbers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.optimize import lsq_linear

from benchmarks.default_model.designs import Design
from playfit.models import Default

PRIOR = pd.DataFrame(
    {
        "eps": (0.1, 0.05),
        "novelty": (1, 0.5),
        "pi": (0.5, 0.15),
        "w": (0.5, 0.15),
        "lam": (7, 2),
        "anchor": (0.5, 0.2),
        "curiosity": (2, 0.7),
        "cap": (4, 1.5),
        "settling": (0.5, 0.25),
        "reach": (0.25, 0.12),
        "acuity": (5, 2.5),
        "blur": (0.2, 0.12),
        "prudence": (12, 2),
        "intuition": (0.5, 0.2),
        "fairness": (0.5, 0.25),
        "caution": (0.5, 0.5),
        "coldness": (0.25, 0.12),
        "altruism": (0.25, 0.2),
        "guilt": (0.75, 0.2),
        "anger": (1, 0.6),
        "envy": (0.25, 0.2),
        "goodwill": (-1, 0.6),
        "variety": (2, 1.5),
        "shadow": (0.5, 0.25),
        "reinforcement": (0.2, 0.08),
        "endgame": (1, 0.5),
        "loyalty": (4, 1),
        "reciprocity": (12, 2),
        "memory": (0.9, 0.05),
        "shading": (0.25, 0.12),
    },
    index=["centre", "scale"],
)
"""Round values towards which a fit is drawn, and the size of a notable change in each."""
PULL = 0.001
"""Moving one scale from the centre costs as much as a tenth of a percentage point of error in one family."""
IMPORTANCE = {"mixed": 2, "risk": 2, "one-shot-2x2": 2, "one-shot-3x3": 2.5, "entry": 0.08}
"""A family counts for more if it has many games. The entry games have a score in place of an error."""
SAMPLING = 0.08
"""An error of this size is to be expected of an experiment's own sampling, so that less is hardly a gain."""
DIFFERENCE = 0.4
"""The step of a finite difference, in scales. It is wide, because simulated choices jump."""
DAMPING = (0.002, 0.01)
LEAST_GAIN = 0.01
"""The search ends when no step gains as much as one percentage point of error in one family."""
BOUNDS = np.array([(Default.declared()[name].low, Default.declared()[name].high) for name in PRIOR]).T
CENTRE, SCALE = PRIOR.to_numpy()


def model_at(values: np.ndarray) -> Default:
    return Default(**dict(zip(PRIOR, values.tolist(), strict=True)))


class Problem:
    """The rows of all designs. Values are arrays in the order of `PRIOR`.

    A game file counts by the root of its mean squared error, so that one odd experiment cannot pull the rest far.
    """

    def __init__(self, designs: Sequence[Design]) -> None:
        self.designs = designs
        self.rows = rows = pd.concat([design.rows for design in designs], ignore_index=True)
        self.weights = (rows["weight"] * rows["family"].map(IMPORTANCE).fillna(1)).to_numpy()
        self.observed, self.is_entry = rows["observed"].to_numpy(), (rows["family"] == "entry").to_numpy()
        self.file = pd.factorize(rows["game"])[0]

    def predict(self, values: np.ndarray, wanted: np.ndarray | None = None) -> np.ndarray:
        """Of all rows, or at least of those `wanted`."""
        model, files = model_at(values), self.file if wanted is None else self.file[wanted]
        parts = enumerate(self.designs)
        return np.concatenate([each.predict(model) if at in files else np.zeros(len(each.rows)) for at, each in parts])

    def slopes(self, values: np.ndarray) -> np.ndarray:
        """How each row's prediction changes with each parameter, as [row, parameter], per scale."""
        steps, here = np.where(values + DIFFERENCE * SCALE <= BOUNDS[1], DIFFERENCE, -DIFFERENCE), self.predict(values)
        return np.array([self.predict(values + change) - here for change in np.diag(steps * SCALE)]).T / steps

    def loss(self, values: np.ndarray) -> float:
        errors, weights = self.predict(values) - self.observed, self.weights
        by_row = np.where(self.is_entry, errors**2, self._roots(errors, weights))
        return float(weights @ by_row + PULL * (((values - CENTRE) / SCALE) ** 2).sum())

    def stepped(
        self, values: np.ndarray, slopes: np.ndarray, damping: float, used: np.ndarray | bool = True
    ) -> np.ndarray:
        """The values that fit the rows `used` best, were predictions linear in them, to three significant digits."""
        now, weights, step = self.predict(values) - self.observed, self.weights * used, 0 * values
        for _ in range(4):
            roots = np.sqrt(weights / np.where(self.is_entry, 1, 2 * self._roots(now + slopes @ step, weights)))
            system = np.vstack(
                [roots[:, None] * slopes, *(each**0.5 * np.eye(len(values)) for each in (PULL, damping))]
            )
            wanted = np.concatenate([-roots * now, PULL**0.5 * (CENTRE - values) / SCALE, 0 * values])
            step = lsq_linear(system, wanted, tuple((BOUNDS - values) / SCALE), "bvls").x
        return np.array([float(f"{each:.3g}") for each in np.clip(values + step * SCALE, *BOUNDS)])

    def fitted(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values at which the search from these ends, and the slopes there."""
        while True:
            slopes = self.slopes(values)
            best = min((self.stepped(values, slopes, damping) for damping in DAMPING), key=self.loss)
            if self.loss(best) > self.loss(values) - LEAST_GAIN:
                return values, slopes
            values = best

    def _roots(self, errors: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each row, the root mean squared error of its game file, with `SAMPLING` added in."""
        squares = np.bincount(self.file, weights * errors**2) / np.bincount(self.file, weights).clip(1e-300)
        return np.sqrt(squares + SAMPLING**2)[self.file]
