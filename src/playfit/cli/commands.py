"""Every command, in the groups and the order in which help shows them. Each calls the library function of its name."""

from typing import NamedTuple

_TABLE = "output format part report"
_FIGURES = f"{_TABLE} figure plot"
_FILE = "columns derive where missing table treatment app encoding keep_labels"
_READING = f"game parameters protocol {_FILE}"
_FORECASTING = "model from_round draws samples seed"
_RANDOM = "seed workers"
_WORK = f"{_RANDOM} cluster checkpoints"
_PLAYING = f"game:argument model parameters protocol conditions spreads {_RANDOM}"
_TESTING = "statistic contrast block test"
_PLANNING = f"{_PLAYING} replications slopes covariate_of {_WORK} {_FIGURES}"
_FITTING = (
    f"data {_READING} {_FORECASTING} heterogeneity random correlated covariates first_round cluster_by starts"
    f" groups:study paths weights {_WORK} {_FIGURES}"
)
_IDLE = f"{_RANDOM} {_FIGURES} keep_labels"
"""Every command with a result accepts these, so that a script can give them to all."""


class Command(NamedTuple):
    summary: str
    takes: str
    """The names of its arguments, in order, and of its options. `options.py` declares them."""
    parts: str | None = None
    figures: str | None = None
    """The parts and figures that a slow command may have, so that a mistyped name is refused before the work. A
    figure's name may go on after a hyphen, as in paths-2. The result has the last word."""
    function: str = ""
    """The library's name for it, if that is another."""
    more: str = ""
    """What its own help adds to the summary."""

    @property
    def shown(self) -> list[str]:
        return list(dict.fromkeys(self.takes.split()))

    @property
    def idle(self) -> list[str]:
        return [name for name in _IDLE.split() if name not in self.shown] if "output" in self.shown else []


GROUPS: dict[str, dict[str, Command]] = {
    "Predict play": {
        "new": Command("Write a commented game file to edit", "game:catalogue path:game"),
        "predict": Command(
            "Average play of simulated groups",
            f"{_PLAYING} groups blocks {_FIGURES}",
            parts="",
            figures="play",
            more="By default there are 10,000 groups of the model `default`.",
        ),
        "simulate": Command(
            "Simulated play, one row a choice",
            f"{_PLAYING} groups same_people {_TABLE}",
            parts="",
            figures="",
            more="By default there are 10 groups of the model `default`.",
        ),
        "solve": Command("Nash or logit equilibria", f"game:argument qre agent parameters conditions {_FIGURES}"),
    },
    "Look at data": {
        "describe": Command(
            "The design found, and what people did", f"data {_READING} blocks by:describe {_TESTING} {_FIGURES}"
        ),
        "read": Command("A lab's file as a tidy table", f"files {_FILE} {_TABLE}"),
        "dynamics": Command(
            "The path of two statistics about an equilibrium",
            f"data:choices {_READING} statistics blocks about {_FIGURES}",
        ),
    },
    "Estimate": {
        "compare": Command(
            "Fit models, and rank them on held-out data",
            f"{_FITTING} all_models folds hold_out blocks",
            parts="estimates shortfall paths stages",
            figures="ranking completeness shortfall paths",
            more="Without --model, it takes a short list that suits the game.",
        ),
        "discover": Command(
            "Find the rule that people follow, and say it in words",
            f"data:choices {_READING} terms most_terms model heterogeneity first_round cluster_by folds hold_out blocks"
            f" {_WORK} {_FIGURES} save",
            parts="terms sizes first_round people estimates shortfall paths stages",
            figures="sizes ranking completeness shortfall paths",
        ),
        "fit": Command(
            "Estimate one model, or a mixture of several",
            f"{_FITTING} by differ types criterion profile grid bootstrap save",
            parts="statistics tests differences covariates people first_round grid stages",
            figures="covariates estimates people map first-round",
        ),
        "check": Command(
            "Whether a model, left to itself, plays as people did",
            f"data:choices {_READING} model blocks copies first_round {_RANDOM} {_FIGURES}",
            parts="responses",
            figures="paths responses",
        ),
        "test": Command(
            "Test restrictions on a saved fit, or one fit against another", f"fit other restrictions nested {_TABLE}"
        ),
        "score": Command(
            "Rank models at given values, and a competition's entrants",
            f"data {_READING} {_FORECASTING} floor groups:study paths entries programs time_limit workers {_FIGURES}",
            parts="predictions reliability units stages",
            figures="ranking predicted reliability",
        ),
        "replay": Command(
            "One model's forecast of every choice",
            f"data:choices {_READING} {_FORECASTING} floor by:replay {_TABLE} part",
            parts="values",
            figures="",
        ),
    },
    "Plan an experiment": {
        "power": Command(
            "The size and the payoffs that show an effect, or tell two models apart",
            f"{_PLANNING} {_TESTING} versus same_people groups:power rounds pools costs budget alpha target lasting"
            " estimate search where:search",
            parts="design means search",
            figures="power separation",
        ),
        "recover": Command(
            "Whether a design gives back a model and its parameters",
            f"{_PLANNING} groups heterogeneity first_round",
            parts="confusion",
            figures="recovery confusion",
            more="By default there are 50 experiments of 20 groups. A value named in a model is the truth, and is"
            " estimated.",
        ),
    },
    "Report": {
        "table": Command("Saved fits side by side, as journals print them", f"fits names keep_labels {_FIGURES}"),
        "map": Command(
            "A model's fit to choices over a grid of its parameters",
            f"data:choices {_READING} {_FORECASTING} grid:map criterion {_FIGURES}",
            parts="",
            figures="map",
            function="parameter_map",
        ),
        "convert": Command("Write a game in one of Gambit's formats", "game:argument path:gambit parameters"),
    },
    "Built in": {
        "games": Command("List the catalogue of games", _TABLE, function="list_games"),
        "models": Command(
            "List the models, or show an automaton's states", f"automaton {_FIGURES}", function="list_models"
        ),
        "studies": Command("List the studies of average play", _TABLE, function="list_studies"),
        "replicate": Command("A paper's tables and figures beside ours", f"paper groups:paper {_RANDOM} {_FIGURES}"),
        "draw-games": Command("New market entry games, as a table of conditions", f"count seed {_TABLE}"),
    },
}

COMMANDS = {name: command for group in GROUPS.values() for name, command in group.items()}
