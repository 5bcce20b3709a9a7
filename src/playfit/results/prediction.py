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
        caption = "Average simulated play, with two Monte Carlo errors on each side."
        if "range_low" in table:
            table = table.assign(
                low=table["range_low"].fillna(table["low"]), high=table["range_high"].fillna(table["high"])
            )
            caption = (
                "Average simulated play. Where the table has a range, from the default model's held-out errors on such"
                " games, the interval is that range. Elsewhere it is only two Monte Carlo errors on each side."
            )
        return numbered("play", by_block(table, caption))
