"""`test`: hypotheses about one fit's estimates, or about two fits to the same choices."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from playfit.api.tabulating import FitLike, load_fit, name_of
from playfit.errors import InputError, counted, listing
from playfit.estimation.likelihood.subjects import SPLIT, TOO_FEW
from playfit.estimation.restrictions import read_restrictions
from playfit.notes import Caution, Detail
from playfit.results.fit import Fit, Sampling
from playfit.results.hypotheses import Tests
from playfit.statistics import hypotheses
from playfit.statistics.clusters import degrees_of_sum
from playfit.statistics.ranking import FEWEST_CLUSTERS


def test(
    fit: FitLike,
    other: FitLike | None = None,
    *,
    restrictions: str | Sequence[str] | None = None,
    nested: bool | None = None,
) -> Tests:
    """Test restrictions on a fit's estimates, or one fit against another. Tests are clustered as the fits' errors are.

    Restrictions get a Wald test. Two fits get a likelihood ratio test if one is a special case of the other, and
    otherwise Vuong's test that they are equally near the truth.

    Parameters
    ----------
    fit
        A fit to choices, or the file in which it was saved.
    other
        A second fit to the same choices.
    restrictions
        Equations in the names of the fit's `estimates`, with numbers and + - * /, as in `"delta=0, rho=phi"`.
    nested
        Whether one of two fits is a special case of the other. By default it is taken to be if it has the same model
        with more held, tied or left out. Say so where it has another name, as `rl` has beside `ewa`.

    Returns
    -------
    Tests
        A row for the hypothesis, whose `p_value` is also the result's; then one for each of several restrictions.

    Examples
    --------
    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> fit = playfit.fit(play, "sfp", game="stag-hunt", heterogeneity="none")
    >>> playfit.test(fit, restrictions="w=0.9").p_value < 0.05
    True
    """
    if bool(restrictions) == (other is not None) or (restrictions and nested is not None):
        raise InputError("give one fit with `restrictions='delta=0, rho=phi'`, or two fits to set against each other.")
    first = _Named.of(fit)
    if other is None:
        return _wald(first, restrictions if isinstance(restrictions, str) else ", ".join(restrictions or ()))
    second = _Named.of(other)
    if first.name == second.name:
        first, second = first._replace(name="the first fit"), second._replace(name="the second fit")
    _check_comparable(first, second)
    smaller, larger = sorted((first, second), key=lambda each: each.parameters)
    if nested or (nested is None and _is_special_case(smaller, larger)):
        return _likelihood_ratio(smaller, larger)
    return _vuong(first, second)


class _Named(NamedTuple):
    name: str
    fit: Fit
    sampling: Sampling

    @classmethod
    def of(cls, given: FitLike) -> "_Named":
        name, fit = name_of(given), given if isinstance(given, Fit) else load_fit(given)
        if fit.sampling is None:
            raise InputError(
                f"{name or 'the fit'} cannot be tested. Tests take a fit to everyone's choices, not to a study or"
                " person by person. If it is one, it is from playfit 0.1.0: fit and save it again."
            )
        if len(fit.sampling.choices) < FEWEST_CLUSTERS:
            raise InputError(f"{name} has {len(fit.sampling.choices)} independent units, and tests take 3. {TOO_FEW}")
        return cls(name, fit, fit.sampling)

    @property
    def parameters(self) -> int:
        return round(self.fit.statistics["aic"] / 2 + self.fit.statistics["log_likelihood"])

    @property
    def rows(self) -> pd.Series:
        """The names of the estimates, apart from the first round's."""
        return self.fit.table["parameter"][~self.fit.row_kinds[["first_round", "difference"]].any(axis=1)]

    def result(self, rows: list[dict[str, object]], title: str, notes: list[str], *others: "_Named") -> Tests:
        notes = [f"The test is clustered on {len(self.sampling.choices):,} independent units.", *notes]
        notes += [SPLIT] * any(SPLIT in note for note in self.fit.notes)
        settings = {f"fit {each.name}": each.fit.settings for each in (self, *others)}
        return Tests(title=title, table=pd.DataFrame(rows), notes=tuple(notes), settings=settings)


def _wald(named: _Named, text: str) -> Tests:
    fit, table = named.fit, named.fit.table
    if fit.covariance is None:
        raise InputError(f"{named.name} has too many estimates to keep their covariance. Fit fewer treatments.")
    own = np.flatnonzero(~fit.row_kinds["difference"])
    rows = {name: int(row) for row, name in enumerate(fit.estimates) if row in own}
    rows |= {name: int(row) for row, name in zip(own, table["parameter"][own], strict=True)
             if (table["parameter"] == name).sum() == 1}  # fmt: skip
    restrictions = read_restrictions(text, rows, table["estimate"].to_numpy())
    gaps, gradients = np.array([each.gap for each in restrictions]), np.array([each.gradient for each in restrictions])
    if len(lacking := table.iloc[np.flatnonzero(gradients.any(0))].loc[lambda own: own["std_error"].isna()]):
        name, status = lacking[["parameter", "status"]].iloc[0]
        if not status:
            raise InputError(f"{name} has no standard error, for want of independent units. {TOO_FEW}")
        raise InputError(
            f"{name} is {status}, so it has no standard error for a Wald test. Fit the model again with the restriction"
            " in it, as in ewa(delta=0), and test the two fits against each other."
        )
    treatment = table["treatment"].to_numpy() if "treatment" in table else np.zeros(len(table))
    covariance, degrees = fit.covariance.fillna(0.0).to_numpy(), np.array(named.sampling.degrees)
    errors = hypotheses.SamplingErrors(covariance, degrees, treatment, len(named.sampling.choices))
    variances = np.einsum("rj,jk,rk->r", gradients, covariance, gradients)
    if (certain := variances <= 1e-9 * gradients**2 @ np.diag(covariance)).any():
        raise InputError(f"{restrictions[certain.argmax()].text} has no sampling error, so there is nothing to test.")
    found = [
        {"hypothesis": each.text, **errors.wald(gaps[[at]], gradients[[at]])._asdict()}
        | {"difference": each.gap, "std_error": np.sqrt(variances[at])}
        for at, each in enumerate(restrictions)
    ]
    scaled = gradients * np.sqrt(np.diag(covariance)) / np.sqrt(variances)[:, None]
    new = np.diff([np.linalg.matrix_rank(scaled[: end + 1]) for end in range(len(gaps))], prepend=0) > 0
    distances = gaps / np.sqrt(variances)
    implied = scaled @ np.linalg.lstsq(scaled[new], distances[new])[0]
    if (contrary := abs(implied - distances) > 1e-6 * (1 + abs(distances))).any():
        raise InputError(
            f"{restrictions[contrary.argmax()].text} contradicts the restrictions before it. Leave one out."
        )
    if len(found) > 1:
        joint = errors.wald(gaps[new], gradients[new])._asdict()
        found.insert(0, {"hypothesis": " and ".join(each.text for each in restrictions), **joint})
    notes: list[str] = [
        Detail("difference is a restriction's left side less its right. The statistic is F, with df1 and df2.")
    ]
    notes += [
        f"{restrictions[at].text} follows from the others, and is not counted again." for at in np.flatnonzero(~new)
    ]
    if found[0]["test"] == "Bonferroni":
        notes.append("The units are too few for a joint test, so the smallest p-value is multiplied by their number.")
    return named.result(found, f"Restrictions on {named.name}", notes)


def _check_comparable(first: _Named, second: _Named) -> None:
    for each in (first, second):
        if each.fit.settings["criterion"] != "likelihood" or not np.isfinite(each.sampling.log_likelihoods).all():
            raise InputError(f"{each.name} has no finite maximum likelihood to test. Fit by likelihood, with a lapse.")
    one, other = first.fit.settings, second.fit.settings
    if any(one.get(key) != other.get(key) for key in ("choices_sha256", "from_round")):
        raise InputError(
            f"{first.name} and {second.name} are not fitted to the same choices, so they cannot be tested."
        )
    if one.get("cluster_by") != other.get("cluster_by") or first.sampling.choices != second.sampling.choices:
        raise InputError(f"{first.name} and {second.name} have different units. Fit both with the same `cluster_by=`.")


def _is_special_case(smaller: _Named, larger: _Named) -> bool:
    def has_more(key: str) -> bool:
        own, other = (Counter(str(each.fit.settings.get(key) or "").split(", ")) for each in (smaller, larger))
        return bool(set(own - other) - {""})

    loses_start = smaller.fit.first_rounds is not None and larger.fit.first_rounds is None
    # Another wrapper need not have values at which it changes nothing, and has none if it fits clearly worse.
    is_wrapped = smaller.fit.settings.get("models") != larger.fit.settings.get("models")
    return (
        smaller.parameters < larger.parameters
        and not (loses_start or (is_wrapped and _fits_worse(larger, smaller)))
        and not (has_more("models") or has_more("by"))
        and set(smaller.rows) <= set(larger.rows)
        and larger.fit.held.items() <= smaller.fit.held.items()
    )


def _slack(*fits: _Named) -> float:
    """The numerical error of a difference in log-likelihood."""
    return float(
        np.linalg.norm([(each.fit.convergence and each.fit.convergence.integration_error) or 0 for each in fits])
    )


def _fits_worse(one: _Named, other: _Named) -> bool:
    return sum(one.sampling.log_likelihoods) - sum(other.sampling.log_likelihoods) < -2 - 3 * _slack(one, other)


def _likelihood_ratio(smaller: _Named, larger: _Named) -> Tests:
    gains, fit = np.subtract(larger.sampling.log_likelihoods, smaller.sampling.log_likelihoods), larger.fit
    if not (count := larger.parameters - smaller.parameters):
        raise InputError("the two fits estimate equally many parameters, so neither is nested. Leave out `nested=`.")
    if _fits_worse(larger, smaller):
        raise InputError(
            f"{larger.name} fits worse than {smaller.name}, by {-gains.sum():.1f}, which it cannot if that is its"
            " special case. Fit it again with more `starts=`, or use `nested=False`."
        )
    added = larger.rows[~larger.rows.isin(smaller.rows)]
    at_bounds = str(smaller.fit.settings.get("held_on_bounds") or "").split(", ")
    # A parameter that the smaller model lacks altogether is 0 there.
    at_bounds += set(str(fit.settings.get("bounded_at_zero") or "").split(", ")) - smaller.fit.held.keys()
    bounded = [name for name in dict.fromkeys(added) if name.startswith("sd(") or name in at_bounds]
    slopes, sizes = added.index[fit.row_kinds["slope"][added.index]], np.array(larger.sampling.choices)
    by = len(fit.populations) if len(fit.populations) > len(smaller.fit.populations) else 1
    own = np.take(larger.sampling.degrees, added.index[fit.table["std_error"][added.index].notna()])
    degrees = max(1.0, min([len(sizes) - by - len(slopes), degrees_of_sum(sizes), *own]))
    found = hypotheses.likelihood_ratio(
        gains,
        sizes,
        count,
        degrees=degrees,
        means=by + len(slopes),
        on_bound=bool(bounded),
        slack=_slack(smaller, larger),
    )
    notes = [f"gain is the log-likelihood of {larger.name} less that of {smaller.name}, in sample."]
    if added.size:
        hidden = count - len(added)
        beside = f" together with {counted(hidden, 'parameter')} of the first round. A restriction tests one row alone"
        notes.append(f"It tests {listing(added)}{beside * (hidden > 0)}.")
    notes += [f"The p-value allows for the bound on {listing(bounded)}."] * bool(bounded)
    if added.str.startswith("share[").any():
        notes.append(
            Caution("A type with no share has parameters that mean nothing, so this p-value is only a rough guide.")
        )
    row = {"hypothesis": f"{larger.name} adds nothing to {smaller.name}", **found._asdict(), "gain": gains.sum()}
    return larger.result([row], f"{smaller.name} against {larger.name}, of which it is a special case", notes, smaller)


def _vuong(*fits: _Named) -> Tests:
    behind, leader = sorted(fits, key=lambda each: sum(each.sampling.log_likelihoods))
    gains = np.subtract(leader.sampling.log_likelihoods, behind.sampling.log_likelihoods)
    more = max(leader.parameters - behind.parameters, 0)
    found = hypotheses.vuong(gains, np.array(leader.sampling.choices), more + _slack(*fits))
    notes = [
        f"{leader.name} has the higher log-likelihood in sample, by gain."
        + f" The test takes {more} off that, one for each further parameter." * bool(more),
        Detail("The statistic is the square of Vuong's t."),
        "If one model is a special case of the other, `nested=True` gives the stronger likelihood ratio test.",
    ]
    row = {"hypothesis": f"{leader.name} and {behind.name} fit equally well", **found._asdict(), "gain": gains.sum()}
    return leader.result([row], f"{leader.name} against {behind.name}, as models that do not nest", notes, behind)
