"""`discover`: a search in each fold and one on everyone, ranked beside the classic models and the network."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields, replace

import jax
import numpy as np
import pandas as pd

from playfit.data.panel import Panel
from playfit.errors import NotApplicable
from playfit.estimation.candidates import Models
from playfit.estimation.comparison.candidates import Candidates
from playfit.estimation.comparison.comparing import ranked
from playfit.estimation.comparison.holding_out import Split
from playfit.estimation.discovery.finding import LABEL, Finder, Found, find, fit_and_play
from playfit.estimation.discovery.logit import Logit
from playfit.estimation.discovery.offered import offered
from playfit.estimation.discovery.search import worth
from playfit.estimation.discovery.stored import Stored
from playfit.estimation.discovery.tables import size_table, term_table, widen
from playfit.estimation.likelihood.fitting import fit_choices
from playfit.estimation.likelihood.problem import Problem
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.estimation.validation import Outcome, validated_by
from playfit.models.naming import OneModel, role_models
from playfit.models.user_files import blaming_files, text_of
from playfit.notes import Caution, Detail
from playfit.results.discovery import Discovery
from playfit.results.rankings import RESEMBLES
from playfit.runtime.progress import announce
from playfit.tasks import Work

_CLASSICS = ("rl(reference=free)", "sfp", "ewa(reference=free)", "rnn")
_MOST_RIVALS = 2


def discover_rule(
    panel: Panel, terms: Sequence[OneModel], models: Models, most: int, settings: LikelihoodSettings, work: Work
) -> Discovery:
    split, pooled = Split.of(panel, settings), replace(settings, heterogeneity="none", searches_once=True)
    candidates = Candidates.of(split, "inertia" if models is None else models, pooled, False, False)
    for name in _CLASSICS * (models is None):
        with suppress(NotApplicable):
            candidates.add(role_models(name, panel.game), pooled)
    with jax.enable_x64(True):
        own, gated = offered(split.choices, terms)
        if work.progress:
            announce(f"Replaying {len(own)} terms, each to be tried behind {len(gated)} gates")
        with blaming_files(own):
            finder = Finder(split, Stored.of(split.choices, own, gated, settings.seed), settings, most)
    masks = [] if split.fold is None else [split.fold == number for number in np.unique(split.fold)]
    with work.in_stages() as work:
        (first, _), *folds = work.run(find, [(finder, mask) for mask in (None, *masks)], "Searching")
        found, whole, candidates.checks[LABEL] = _most_lifelike(finder, first, [each for each, _ in folds], work)
        estimator, tried = finder.estimator(found), len(finder.stored.gates) * len(finder.stored.screened[0])
        candidates.problems[LABEL] = problem = Problem.of(*split.fitted, estimator.model, estimator.settings)
        widen(whole.details.estimates.table, whole.details.estimates.degrees, tried)
        candidates.validated[LABEL] = validated_by([whole, *(each for _, each in folds if each)], masks)
        comparison = ranked(candidates, settings, work, are_named=True, leaders_only=True)
    searched = Caution(
        f"A search chose these terms and rates. The weights' intervals hold for all {tried:,} candidates at once"
        " (Bonferroni), while their standard errors and tests take the rule as given."
    )
    fit = fit_choices(problem)
    fit = replace(fit, table=whole.details.estimates.table, notes=(searched, *fit.notes), record={})
    held_out = [each for each, _ in folds] or [first]
    parts = {
        "terms": term_table(finder, found, held_out, fit.table),
        "sizes": size_table(finder, held_out, comparison.table),
    }
    notes = [
        searched,
        Detail(f"The held-out score of {LABEL} is that of the whole search, redone without each fold."),
        *(
            Caution(f"{name} must have been known before each choice, or the rule reads the answer.")
            for name in terms
            if name in problem.models.models[0].data_columns
        ),
        *[f"The terms were sought in {finder.stored.people.mean():.0%} of the choices, and fitted to all."]
        * (not finder.stored.people.all()),
    ]
    shared = {each.name: getattr(comparison, each.name) for each in fields(comparison)}
    shared |= {"parts": parts | dict(comparison.parts), "notes": (*notes, *comparison.notes)}
    return Discovery(**shared, fit=fit, text=text_of(problem.models.models[0]))


def _most_lifelike(
    finder: Finder, first: Found, others: list[Found], work: Work
) -> tuple[Found, Outcome, pd.DataFrame | str]:
    """The rule found on everyone, with its fit and its whole-path check. If it does not play like people, a fold's rule
    that forecasts within two standard errors of it and plays more like them takes its place."""
    results = [(first, *work.run(fit_and_play, [(finder.estimator(first),)], "Simulating")[0])]
    if _resemblance(results[0][2]) < RESEMBLES:
        sample, units = (
            finder.sample(None),
            finder.split.subjects.unit[finder.split.subjects.of_row[finder.stored.rows]],
        )
        rules = {frozenset(e[:2] for e in each.types.entries[0]): each.types.entries[0] for each in (first, *others)}
        best, *rivals = (Logit(sample, each, np.zeros(len(sample.constants))).fit(30) for each in rules.values())
        alike = [
            r
            for r in rivals
            if worth(best) - worth(r) < 2 * np.sqrt((np.bincount(units, r.losses - best.losses) ** 2).sum())
        ]
        described = [finder.described(each) for each in sorted(alike, key=worth, reverse=True)[:_MOST_RIVALS]]
        played = work.run(fit_and_play, [(finder.estimator(each),) for each in described], "Simulating rivals")
        results += [(each, *own) for each, own in zip(described, played, strict=True)]
    return max(results, key=lambda each: _resemblance(each[2]))


def _resemblance(check: pd.DataFrame | str) -> float:
    return 1.0 if isinstance(check, str) or not check["inside"].count() else float(check["inside"].mean())
