"""What `discover` returns."""

from collections.abc import Iterator
from dataclasses import field
from functools import partial

import pandas as pd

from playfit import files
from playfit.errors import counted
from playfit.report import charts as draw
from playfit.report.content import Chart, Charts, in_text, number
from playfit.report.sharing import NOT_SHOWN
from playfit.results.fit import Fit
from playfit.results.rankings import Comparison


class Discovery(Comparison):
    """A ranking in which the row `rule` is the search's. The part `terms` has the rule, and `sizes` shorter ones."""

    text: str
    """The rule as a model to fit."""
    fit: Fit = field(metadata=NOT_SHOWN)
    """The rule fitted to everyone, which stands for them wherever a model does."""

    def save(self, path: files.PathLike, *, keep_labels: bool = False) -> None:
        """Write the `fit`, as `Fit.save` does."""
        self.fit.save(path, keep_labels=keep_labels)

    def findings(self) -> list[str]:
        terms = self.parts["terms"].table
        if not (count := terms["term"].nunique()):
            return ["No term forecasts these choices better than chance would have it.", *super().findings()]
        types = f", in {terms['type'].max()} types of person" if "type" in terms else ""
        opening = (
            f"The rule has {counted(count, 'term')}{types}. Each adds weight * x to the logit score of an action a."
        )
        if "first_round" in self.parts:
            opening += " The part first_round has first choices, and each action's constant, which is ln(lasting)."
        return [
            opening,
            *self._terms(),
            f"To fit it again (a saved rule has its weights): {self.text}",
            *super().findings(),
        ]

    def charts(self) -> Charts:
        sizes = self.parts["sizes"].table
        measure, up = ("completeness", "completeness") if "completeness" in sizes else ("held_out", "held-out score")
        others = self.table[~self.table["model"].isin(["rule", "base_rate"])].merge(sizes[["terms"]], how="cross")
        table = pd.concat([sizes.assign(model="rule"), others]).rename(
            columns={"model": "series", "terms": "x", measure: "value"}
        )
        caption = f"The rule's {up} by its number of terms, with the whole search held out, beside the other models'."
        yield "sizes", Chart(caption, partial(draw.curves, table=table.assign(panel=""), across="terms", up=up))
        yield from super().charts()

    def _terms(self) -> Iterator[str]:
        for at, (_, own) in enumerate(self.parts["terms"].table.groupby("term", sort=False), 1):
            first, weights = own.iloc[0], " and ".join(map(number, own["weight"]))
            yield f"{at}. {first['words']} [{first['equation']}; weight {weights}]"

    def _body(self) -> str:
        terms = self.parts["terms"].table.drop(columns=["words", "equation"])
        return f"{in_text(terms)}\n" * bool(len(terms)) + super()._body()
