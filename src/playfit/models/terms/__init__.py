"""The additive model `rule`, and the terms that it sums."""

from playfit.models.terms.choices import Average, Cycle, Others, Own, Stay, Step
from playfit.models.terms.leanings import Amount, Ends, Focal, Lean, Stated
from playfit.models.terms.payoffs import (
    Ahead,
    Best,
    Envy,
    Forgone,
    Guilt,
    Obtained,
    Prospect,
    Regret,
    Surprise,
    Towards,
    Tried,
)

TERMS = {
    kind.name: kind
    for kind in (
        *(Stay, Step, Own, Others, Average, Cycle),
        *(Obtained, Surprise, Tried, Forgone, Regret, Best, Towards, Ahead, Prospect, Envy, Guilt),
        *(Lean, Amount, Ends, Focal, Stated),
    )
}
