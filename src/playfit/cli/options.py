"""Every argument and option, declared once, in the groups and the order in which help shows them.

A command names those that it takes. Each is passed to the library as the keyword of its name, up to any colon: `groups`
and `groups:power` are two forms of one keyword. Its flag follows from the keyword, by `shell.flag`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from playfit.cli import values

SEVERAL = list[str]
"""The kind of an option that may be repeated, or of an argument of several words."""


class Option(NamedTuple):
    form: str
    """How its value is written. An option without a value has "", or "no" if it also has a --no- form."""
    help: str
    kind: Any = str
    """A type, or a tuple of the words allowed."""
    parse: Callable[[Any, str], Any] | None = None
    short: str = ""
    required: bool = False


def _number(help: str, kind: type = int) -> Option:
    return Option("N" if kind is int else "X", help, kind)


def _one_of(words: str, help: str) -> Option:
    return Option(words, help, tuple(words.split("|")))


def _switch(help: str, *, negatable: bool = False) -> Option:
    return Option("no" * negatable, help, bool)


def _assigned(form: str, help: str, parse: Callable[[Any, str], Any] = values.assignments) -> Option:
    return Option(form, help, SEVERAL, parse)


_FILES = "Files of choices: CSV, TSV, Excel, Stata, SPSS, R, MATLAB, JSON lines, Parquet, oTree or z-Tree."
_SAVED = "From `playfit fit --save`."
_GRID = "NAME=LOW:HIGH:COUNT"

ARGUMENTS = {
    "game:argument": Option("GAME", "A game file, or a name from `playfit games`.", required=True),
    "game:catalogue": Option("GAME", "A name from `playfit games`.", required=True),
    "files": Option("FILE...", _FILES, SEVERAL, values.one_or_several, required=True),
    "data:choices": Option("FILE...", _FILES, SEVERAL, values.one_or_several, required=True),
    "data": Option(
        "DATA...",
        "Files of choices, or a study: its file, or a name from `playfit studies`.",
        SEVERAL,
        values.one_or_several,
        required=True,
    ),
    "fits": Option("FIT.json...", _SAVED, SEVERAL, required=True),
    "fit": Option("FIT.json", _SAVED, required=True),
    "other": Option("[OTHER.json]", "A second fit to the same choices."),
    "paper": Option(
        "PAPER", "market-entry (Erev, Ert and Roth, 2010) or asymmetric-information (Feltovich, 2000).", required=True
    ),
    "automaton": Option("[AUTOMATON]", "An automaton or its file. --figure draws its states."),
}

GROUPS: dict[str, dict[str, Option]] = {
    "Model": {
        "model": Option(
            "MODEL",
            "A name from `playfit models`, 'ewa(phi=0.8)', my_file.py:MyModel, a saved fit.json, or"
            " 'row=rl, column=sfp'. Repeat for several.",
            SEVERAL,
            short="-m",
        ),
        "all_models": _switch("Fit every model that applies, not a short list."),
        "terms": Option("COLUMN", "Offer a column as a term, or your own as my_file.py:MyTerm. Repeatable.", SEVERAL),
        "most_terms": _number("The most terms in the rule. Default: 10."),
        "by": Option("COLUMN,...", "Fit each treatment, or each `person`.", SEVERAL, values.names),
        "by:replay": _one_of("person", "First fit the model to each person alone."),
        "differ": Option("NAME,...", "The parameters that differ by treatment. Default: all.", SEVERAL, values.names),
        "covariates": _assigned("NAME=COLUMNS", "Give a parameter slopes, as in 'lam=age + treat'. Repeatable."),
        "heterogeneity": _one_of("random|none", "Whether parameters differ between people. Default: where they can."),
        "random": Option("NAME,...", "The parameters that vary between people. Default: all.", SEVERAL, values.names),
        "correlated": _switch("Estimate the correlations of those parameters."),
        "types": _number("Short for mixture(M, M, ...) with N types of the model."),
        "first_round": _switch(
            "Estimate the first round's probabilities, or hold the game's. Default: estimate, unless it sets them.",
            negatable=True,
        ),
        "spreads": _assigned(
            "NAME=SD", "Let a parameter differ between people, on its unbounded scale.", values.named_numbers
        ),
        "slopes": _assigned(
            "NAME=SLOPE", "Let a parameter depend on a standard normal covariate. Repeatable.", values.named_numbers
        ),
        "lasting": _number("The least correlation between two rounds of a unit. 0 takes the model as it is.", float),
        "covariate_of": _one_of("person|unit", "Who has that covariate. Default: person."),
    },
    "Game": {
        "game": Option("GAME", "The game in which the choices were made: a file, or a name from `playfit games`."),
        "parameters": _assigned("NAME=VALUE", "Override a parameter of the game."),
        "protocol": _assigned("KEY=VALUE", "Override the protocol, as in rounds=80."),
        "conditions": Option("FILE", "A table with one game a row, or the name of a built-in study."),
        "versus": _assigned("NAME=VALUE", "Short for two --conditions: the game as it is, and with this change."),
        "search": _assigned("NAME=LOW:HIGH", "Find this parameter's best value. Repeatable.", values.ranges),
        "where:search": Option("FORMULA", "The games that --search allows, as in 'stag > hare'."),
    },
    "Reading the file": {
        "columns": _assigned(
            "MEANING=COLUMN,...",
            "The file's names, as in subject=sub,action=s1. A name may hold {round}, {player} or {target}.",
            partial(values.assignments, blank=True),
        ),
        "derive": Option("NAME=FORMULA", "Add a column, as in 'action=given / income'. Repeatable.", SEVERAL),
        "where": Option("FORMULA", """Keep the rows that pass, as in 'late == 1 and treat != "pilot"'."""),
        "missing": Option("LABEL", "A missing value, or COLUMN=LABEL. Repeatable.", SEVERAL),
        "table": Option("NAME,...", "The table, sheet or object, if the file has several."),
        "treatment": Option("N,...", "The z-Tree treatments."),
        "app": Option("NAME", "The oTree app."),
        "encoding": Option("NAME", "Of a text file that is not UTF-8."),
    },
    "Size": {
        "groups": _number("Groups to simulate in each condition, rounded up to whole pools."),
        "groups:power": Option("N,...", "Groups in each condition.", parse=partial(values.numbers, kind=int)),
        "groups:paper": _number("For market-entry: groups a game. Default: 8,000."),
        "rounds": Option("N,...", "Rounds in a match.", parse=partial(values.numbers, kind=int)),
        "pools": Option("N,...", "Groups that are rematched together.", parse=partial(values.numbers, kind=int)),
        "costs": _assigned(
            "NAME=X", "A person's `fee`, the pay for a `point`, and the lab's `seats`.", values.named_numbers
        ),
        "budget": _number("Find the most power for this much pay.", float),
        "same_people": _switch("The same people play each condition in turn."),
        "replications": _number("Simulated experiments."),
        "copies": _number("Simulated copies of the experiment. Default: 400."),
        "count": _number("How many games. Default: 40."),
    },
    "What to report": {
        "statistics": Option("[ROLE:]NAME", "Give two: across, then up.", SEVERAL, required=True),
        "grid:map": Option(_GRID, "Or NAME=1,2,5. Give one a parameter.", SEVERAL, values.grid, required=True),
        "blocks": _number("Blocks of rounds to report apart."),
        "by:describe": Option("COLUMN,...", "Set treatments side by side, and test them.", SEVERAL, values.names),
        "about": Option("X,Y", "The centre. Default: the equilibrium.", parse=values.numbers),
        "qre": Option("LAMBDA", "The logit equilibrium at this precision.", float),
        "agent": _switch("In a tree, that of the agent form."),
        "names": Option("NAME", "Each column's heading. Default: the file's.", SEVERAL),
    },
    "Test": {
        "restrictions": Option("EQUATIONS", "As in 'delta=0, rho=phi'.", SEVERAL),
        "nested": _switch("Whether one fit is a special case of the other. Default: by their names.", negatable=True),
        "statistic": Option("[ROLE:]NAME", "What to test. Default: the mean action, or a choice rate."),
        "contrast": Option("FORMULA", "Of the conditions' means, as in '(a - b) - (c - d)'. Repeatable.", SEVERAL),
        "estimate": _assigned(
            "NAME=GAP", "Tell the model's parameter from a value so far from it.", values.named_numbers
        ),
        "block": Option("I/N", "Test one block, as in 2/2 for the second half.", parse=values.fraction),
        "test": _one_of("t|mann-whitney", "Default: t."),
        "alpha": _number("The level of the test. Default: 0.05.", float),
        "target": _number("The power wanted. Default: 0.8.", float),
    },
    "Scores, search and errors": {
        "hold_out": _one_of("units|games|rounds", "Folds of units or of games, or later rounds. Default: units."),
        "folds": _number("Default: 5."),
        "from_round": _number("Score from this round of a match on. Models learn from round 1."),
        "cluster_by": Option("COLUMN", "Take this, or `subject`, as the independent unit."),
        "bootstrap": _number("Take errors from N resamples of units or conditions."),
        "profile": _switch("Give profile intervals."),
        "criterion": _one_of("likelihood|msd|poi", "Default: likelihood."),
        "floor": _number("The least probability of any forecast. Default: 0.", float),
        "starts": _number("Starting points of the search. Default: 4."),
        "draws": _number("Of each person's traits, if a model has them. Default: as many as needed."),
        "samples": _number("Of each round's noise, if a model has it. Default: 32."),
    },
    "Studies of average play": {
        "groups:study": _number("Groups to simulate in each condition."),
        "paths": Option("BLOCKS", "Judge choices as a study: by simulated averages in so many blocks.", int),
        "grid": _assigned(_GRID, "Search on a grid, not by CMA-ES.", values.grid),
        "weights": Option("X", "Of each study in a joint score. Repeat for each.", list[float]),
        "entries": Option("[NAME=]FILE", "A competition entrant's table of predictions.", SEVERAL),
        "programs": Option("[NAME=]COMMAND", "An entrant that prints predictions.", SEVERAL),
        "time_limit": Option("SECONDS", "For each program.", float),
    },
    "Output": {
        "path:game": Option("FILE.toml", "It must not exist yet.", short="-o", required=True),
        "path:gambit": Option("FILE", "Ending in .efg or .nfg.", short="-o", required=True),
        "output": Option("FILE", "Write the table here.", short="-o"),
        "save": Option("FILE.json", "Keep the fit, to use as a --model."),
        "report": Option("FILE.html", "Also write a page to share."),
        "figure": Option("FILE", "Also draw a figure: .pdf, .svg or .png."),
        "plot": Option("NAME", "Which figure. Default: the main one."),
        "part": Option("NAME", "Show all the `notes`, or one of the result's further tables."),
        "format": _one_of("text|csv|json|markdown|latex", "Default: text, or what the ending of -o says."),
        "keep_labels": _switch("Keep participants' labels in a page, figure or saved fit."),
    },
    "Running": {
        "seed": Option("N", "The same seed gives the same result. Default: 0.", int, values.seed),
        "workers": _number("Threads to use. Default: one a core."),
        "checkpoints": Option(
            "DIR|off",
            "Keep finished tasks here, so that an interrupted run resumes. Default: PLAYFIT_CHECKPOINTS, or your cache"
            " folder.",
        ),
        "cluster": Option("ADDRESS", "Run on the Dask scheduler at tcp://HOST:PORT."),
    },
}

OPTIONS = ARGUMENTS | {name: option for group in GROUPS.values() for name, option in group.items()}


def keyword(name: str) -> str:
    return name.partition(":")[0]
