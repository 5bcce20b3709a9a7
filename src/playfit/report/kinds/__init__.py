"""Each kind of result's finding, figures and tables, by `Result.kind`."""

from playfit.report.kinds import dynamics, equilibria, fits, maps, papers, planning, play, rankings
from playfit.report.kinds.kind import Kind, counted

KINDS = {
    "table": Kind(lambda result: f"The table has {counted(len(result.table), 'row')}."),
    "prediction": play.PREDICTION,
    "description": play.DESCRIPTION,
    "check": play.CHECK,
    "dynamics": dynamics.DYNAMICS,
    "equilibria": equilibria.EQUILIBRIA,
    "study scores": rankings.STUDY_SCORES,
    "choice scores": rankings.CHOICE_SCORES,
    "comparison": rankings.COMPARISON,
    "fit": fits.FIT,
    "estimates": fits.ESTIMATES,
    "map": maps.MAP,
    "recovery": planning.RECOVERY,
    "power": planning.POWER,
    "separation": planning.SEPARATION,
    "market entry replication": papers.MARKET_ENTRY,
    "asymmetric information replication": papers.ASYMMETRIC_INFORMATION,
}
