"""Weighted least squares over all the designs at once, by Gauss-Newton steps on common random numbers."""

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
        "lam": (6, 1.5),
        "anchor": (0.5, 0.2),
        "curiosity": (2, 0.7),
        "cap": (4, 1.5),
        "reasoners": (0.5, 0.15),
        "acuity": (5, 3),
        "fairness": (1, 0.6),
        "caution": (1, 0.4),
        "goodwill": (-1, 0.6),
        "shadow": (0.5, 0.2),
        "reinforcement": (0.2, 0.1),
        "endgame": (1, 0.5),
        "loyalty": (4, 1),
        "reciprocity": (10, 2),
        "regard": (0.5, 0.1),
        "memory": (0.8, 0.15),
        "shading": (0, 0.3),
        "settling": (0.5, 0.3),
    },
    index=["centre", "scale"],
)
"""Round values towards which a fit is drawn a little, and the size of a notable change in each."""
PULL = 1e-4
"""Moving one scale from the centre costs as much as one squared percentage point of error in one family."""
DIFFERENCE = 0.2
"""The step of a finite difference, in scales. It is wide, because simulated choices jump."""
BOUNDS = np.array([(Default.declared()[name].low, Default.declared()[name].high) for name in PRIOR]).T
CENTRE, SCALE = PRIOR.to_numpy()


class Problem:
    """The rows of all designs. Values are arrays in the order of `PRIOR`."""

    def __init__(self, designs: Sequence[Design]) -> None:
        self.designs = designs
        self.rows = rows = pd.concat([design.rows for design in designs], ignore_index=True)
        only_learning = rows["family"].isin(["mixed", "risk"])  # errors there are small, and so would hardly count
        importance = np.select(
            [rows["source"] == "entry", rows["source"] == "stylised"],
            [0.017, np.where(only_learning, 0.4, 0.8)],
            np.where(only_learning, 3.0, 1.0),
        )
        self.weights, self.observed = importance * rows["weight"].to_numpy(), rows["observed"].to_numpy()

    def predict(self, values: np.ndarray) -> np.ndarray:
        model = Default(**dict(zip(PRIOR, values.tolist(), strict=True)))
        return np.concatenate([design.predict(model) for design in self.designs])

    def slopes(self, values: np.ndarray) -> np.ndarray:
        """How each row's prediction changes with each parameter, as [row, parameter], per scale."""
        columns = []
        for place, change in enumerate(np.diag(DIFFERENCE * SCALE)):
            above, below = np.clip([values + change, values - change], *BOUNDS)
            columns.append((self.predict(above) - self.predict(below)) / (above - below)[place] * SCALE[place])
        return np.array(columns).T

    def improved(self, values: np.ndarray, slopes: np.ndarray, used: np.ndarray, steps: int = 6) -> np.ndarray:
        """The values after some steps that fit the rows `used`. A step that does not help is tried again, shorter."""
        roots, damping = np.sqrt(self.weights * used), PULL
        identity = np.eye(len(values))

        def residuals(at: np.ndarray) -> np.ndarray:
            return np.concatenate([roots * (self.predict(at) - self.observed), PULL**0.5 * (at - CENTRE) / SCALE])

        for _ in range(steps):
            now = residuals(values)
            system = np.vstack([roots[:, None] * slopes, PULL**0.5 * identity, damping**0.5 * identity])
            step = lsq_linear(system, np.append(-now, 0 * values), tuple((BOUNDS - values) / SCALE), "bvls").x
            tried = np.clip(values + step * SCALE, *BOUNDS)
            if np.linalg.norm(residuals(tried)) < np.linalg.norm(now):
                values, damping = tried, damping / 3
            else:
                damping *= 10
        return values
