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
            # Beside a range, a narrow interval of Monte Carlo errors would make an untested statistic look certain.
            has_range = table.groupby(["series", "condition"])["range_low"].transform("count") > 0
            low, high = (table[end].mask(has_range, table[f"range_{end}"]) for end in ("low", "high"))
            table = table.assign(low=low, high=high)
            caption = "Average simulated play, with the range that default's held-out errors give for some statistics."
            if not has_range.all():
                caption += " Other models, and untested games, have two Monte Carlo errors on each side instead."
        return numbered("play", by_block(table, caption))
