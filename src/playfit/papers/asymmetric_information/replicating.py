"""Every table and figure that the published data allow."""

from playfit.papers.asymmetric_information import aggregates, equilibria, forecasts, rotation
from playfit.papers.asymmetric_information.design import Effort
from playfit.papers.asymmetric_information.result import AsymmetricInformationReplication
from playfit.papers.replication import Part, Replication
from playfit.runtime.parallel import in_order
from playfit.runtime.progress import progress_bar

PARTS = (
    *("table-2", "figure-2", "figure-3", "table-4", "table-5", "table-6"),
    *("figure-7", "figure-8", "figure-9", "table-7", "table-8"),
)
NOTES = (
    "Not reproducible without the unpublished choices: Tables IV, V, VII and VIII, Figures 5 and 6, the tests of each"
    " pair's path, and the figures of footnote 14.",
    "Corrected in our copy of the tables: .179 is .791 in Table III; the first row of Table VI has .00639 for"
    " BA(6.67,-0.030) and .11902 for IN(0.50); and 6.70 is .670 in Table VII.",
    "Kept as printed: the best BA by likelihood is (4.44,-0.105) in section 4.1 and (4.46,-0.107) in 4.2; N counts"
    " pairs' rounds, a quarter of the decisions; and the inertial models' probability scores in Table V are not the"
    " squares of their MSDs in Table IV, as they must be.",
)


def replicate(*, seed: int = 0, workers: int | None = None, progress: bool = False) -> Replication:
    """Feltovich (2000) beside our figures. Its `parts` are named in `PARTS`."""
    effort, parts = Effort(seed, workers), dict[str, Part]()
    with progress_bar("Replicating", progress, len(PARTS)) as advance:
        # Most of the time goes on compiling, and the sections share no compiled code.
        for found in in_order(lambda made: made(effort), (_aggregate_play, _individual_play, _equilibria), workers):
            parts |= found
            advance(len(found))
    title = "Feltovich (2000): asymmetric-information games"
    return AsymmetricInformationReplication.of(title, {name: parts[name] for name in PARTS}, NOTES, {"seed": seed})


def _equilibria(effort: Effort) -> dict[str, Part]:
    return {"table-2": equilibria.table_2(), "figure-2": rotation.figure_2(effort), "figure-3": equilibria.figure_3()}


def _individual_play(effort: Effort) -> dict[str, Part]:
    panel = forecasts.simulated_experiment(effort)
    return {
        "table-4": forecasts.on_simulated_play("Table IV: one-step forecasts", "table-4", panel, effort),
        "table-5": forecasts.on_simulated_play("Table V: calibration", "table-5", panel, effort),
        "table-7": forecasts.from_other_experiments("Table VII: one-step forecasts", "table-7"),
        "table-8": forecasts.from_other_experiments("Table VIII: calibration", "table-8"),
    }


def _aggregate_play(effort: Effort) -> dict[str, Part]:
    return {
        "table-6": aggregates.table_6(effort),
        "figure-7": aggregates.scatter(7, "RE0", effort),
        "figure-8": aggregates.scatter(8, "BA(6.67,-0.030)", effort),
        "figure-9": aggregates.figure_9(effort),
    }
