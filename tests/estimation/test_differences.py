from types import SimpleNamespace

import numpy as np
import pytest

from playfit.estimation.likelihood.search.objective import Objective


@pytest.mark.parametrize("one_sided", [False, True])
@pytest.mark.parametrize("place", [0.0, 0.5, 1.0])
def test_a_derivative_is_found_on_either_bound(one_sided, place):
    objective = SimpleNamespace(one_sided=one_sided, domain=(np.zeros(1), np.ones(1)))
    found = Objective.differences(objective, lambda x: x[0] ** 2, np.array([place]), np.array([1e-6]))
    assert found == pytest.approx([2 * place], abs=1e-5)
