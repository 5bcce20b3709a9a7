"""What `test` returns."""

from playfit.report.result import Result


def p_in_words(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


class Tests(Result):
    """A row for each hypothesis, the main one first."""

    @property
    def p_value(self) -> float:
        """Of the main hypothesis."""
        return float(self.table["p_value"].iloc[0])

    def finding(self) -> str:
        main, verdict = self.table.iloc[0], "is" if self.p_value < 0.05 else "is not"
        test = f"{main['test']} test, {p_in_words(self.p_value)}"
        return f"At the 5% level, the hypothesis that {main['hypothesis']} {verdict} rejected ({test})."
