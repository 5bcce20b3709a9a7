"""The average play that a model predicts."""

from playfit.report.content import Charts, numbered, within
from playfit.results.facets import by_block
from playfit.results.play import AveragePlay, in_brief


class Prediction(AveragePlay):
    """The average play of simulated groups."""

    def finding(self) -> str:
        return f"{in_brief(self.table)} This is simulated play, not data."

    def charts(self) -> Charts:
        table = within(self.table, "value", "mc_error").assign(series=self.table.get("model", ""))
        return numbered("play", by_block(table, "Average simulated play, with two Monte Carlo errors on each side."))
