"""`discover`: a search in each fold and one on everyone, ranked beside the classic models and the network."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields, replace

import numpy as np

from playfit.data.panel import Panel
from playfit.errors import NotApplicable
from playfit.estimation.candidates import Models
from playfit.estimation.comparison.candidates import Candidates
from playfit.estimation.comparison.comparing import ranked
from playfit.estimation.comparison.estimators import Details
from playfit.estimation.comparison.holding_out import Split
from playfit.estimation.discovery.finding import LABEL, Finder, find, fit_and_play
from playfit.estimation.discovery.offered import columns_among, names_actions, offered
from playfit.estimation.discovery.stored import Stored
from playfit.estimation.discovery.tables import size_table, term_table, widen
from playfit.estimation.likelihood.inference.estimate_table import Reported
from playfit.estimation.likelihood.problem import Estimate
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.estimation.validation import Outcome, validated_by
from playfit.models.naming import OneModel, role_models
from playfit.models.user_files import blaming_files, text_of
from playfit.notes import Caution, Detail
from playfit.results.discovery import Discovery
from playfit.runtime.progress import announce
from playfit.runtime.xla import on_cpu
from playfit.tasks import Work

_CLASSICS = ("rl(reference=free)", "sfp", "ewa(reference=free)", "rnn")


def discover_rule(
    panel: Panel, terms: Sequence[OneModel], models: Models, most: int, settings: LikelihoodSettings, work: Work
) -> Discovery:
    split = Split.of(panel, settings)
    rivals = replace(settings, heterogeneity=settings.heterogeneity or "none", searches_once=True)
    candidates = Candidates.of(split, "inertia" if models is None else models, rivals, False, False)
    for name in _CLASSICS * (models is None):
        with suppress(NotApplicable):
            candidates.add(role_models(name, panel.game), rivals)
    with on_cpu():
        own, gated = offered(split.choices, terms)
        if work.progress:
            announce(f"Replaying {len(own)} terms, each to be tried behind {len(gated)} gates")
        with blaming_files(own):
            finder = Finder(split, Stored.of(split.choices, own, gated, settings.seed), settings, most)
    masks = [] if split.fold is None else [split.fold == number for number in np.unique(split.fold)]
    with work.in_stages() as work:
        (found, later), *folds = work.run(find, [(finder, mask) for mask in (None, *masks)], "Searching")
        tried = len(finder.stored.gates) * len(finder.stored.screened[0])
        finder = replace(finder, stored=replace(finder.stored))  # without the copy that score tests took
        fit, candidates.checks[LABEL] = work.run(fit_and_play, [(finder, found)], "Fitting and simulating")[0]
        candidates.problems[LABEL] = problem = finder.problem(found, split.fitted)
        widen(fit, tried)
        details = Details(
            later and later.details.logs,
            -fit.statistics["log_likelihood"] / fit.statistics["n"],
            Estimate(problem, problem.pooled, np.zeros(len(problem.design.free))).parameters,
            "random" if problem.is_random else "none",
            Reported(fit.table, fit.row_kinds, None, None),
        )
        whole = Outcome(later.losses if later else np.zeros(0), details=details)
        candidates.validated[LABEL] = validated_by([whole, *(each for _, each in folds if each)], masks)
        comparison = ranked(candidates, settings, work, are_named=True, leaders_only=True)
    searched = Caution(
        f"A search chose these terms and rates. The weights' intervals hold for all {tried:,} candidates at once"
        " (Bonferroni), while their standard errors and tests take the rule as given."
    )
    fit = replace(fit, notes=(searched, *fit.notes), record={})
    held_out = [each for each, _ in folds] or [found]
    parts = {
        "terms": term_table(finder, found, held_out, fit.table),
        "sizes": size_table(finder, held_out, comparison.table),
    } | {name: fit.parts[name] for name in ("first_round", "people") if name in fit.parts}
    notes = [
        searched,
        Detail(f"The held-out score of {LABEL} is that of the whole search, redone without each fold."),
        *(
            Caution(f"{name} must have been known before each choice, or the rule reads the answer.")
            for name in terms
            if name in problem.models.models[0].data_columns
        ),
        *(
            Caution(f"{name} was tried only as a multiplier. If it names actions, give their labels, with `derive=`.")
            for name in columns_among(terms)
            if not names_actions(split.choices, name)
        ),
        *[f"The terms were sought in {finder.stored.people.mean():.0%} of the choices, and fitted to all."]
        * (not finder.stored.people.all()),
    ]
    shared = {each.name: getattr(comparison, each.name) for each in fields(comparison)}
    shared |= {"parts": parts | dict(comparison.parts), "notes": (*notes, *comparison.notes)}
    return Discovery(**shared, fit=fit, text=text_of(problem.models.models[0]))
