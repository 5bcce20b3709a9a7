"""Statistics of decisions among ordered amounts, which are shown as a mean and a distribution."""

from collections.abc import Iterator, Sequence

import pandas as pd

from playfit.report.content import Section

_NUMBER = r"[-+]?[\d.]+"
_RATE = rf"^rate_(?P<least>{_NUMBER})(?:_to_(?P<most>{_NUMBER}))?(?: at (?P<decision>.+))?$"


def divided(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The rows of such decisions' means, those of their distributions, and the rest.

    Those of distributions gain the `decision`, and the `amount` or bin with its `least` value.
    """
    table = table.reset_index(drop=True)
    rates = table["statistic"].str.extract(_RATE).dropna(subset="least").fillna({"decision": "action"})
    names = pd.MultiIndex.from_frame(table[["condition", "role", "statistic"]])
    their_means = pd.MultiIndex.from_frame(
        table.loc[rates.index, ["condition", "role"]].assign(statistic="mean_" + rates["decision"])
    )
    rates, is_mean = rates[their_means.isin(names)], names.isin(their_means) | (table["statistic"] == "mean_action")
    between = rates["least"].str.startswith("-").map({True: " to ", False: "-"}).astype("str")
    shares = table.loc[rates.index].assign(
        decision=rates["decision"],
        amount=(rates["least"] + between + rates["most"]).fillna(rates["least"]),
        least=rates["least"].astype(float),
    )
    return table[is_mean], shares, table[~is_mean].drop(rates.index)


def sections_of(table: pd.DataFrame, title: str, shown: Sequence[str]) -> Iterator[Section]:
    """The means, then each distribution with its amounts across, then the other statistics.

    `shown` has the columns that a distribution shows. A table with no amounts stays whole.
    """
    means, shares, rest = divided(table)
    if means.empty:
        yield Section(title, table)
        return
    constant = [name for name in ("model", "condition", "block") if name in table and table[name].nunique() == 1]
    keys = [name for name in ("model", "condition", "role", "statistic") if name in table]
    along_blocks = means.groupby(keys, sort=False).ngroup().argsort(kind="stable")
    yield Section("Means", means.iloc[along_blocks].drop(columns=constant))
    keys = [name for name in ("model", "condition", "role", "block") if name in table]
    shares = shares.assign(
        amounts=shares.groupby([*keys, "decision"])["amount"].transform("|".join),
        row=shares.groupby(keys, sort=False).ngroup(),
    )
    for (decision, _), own in shares.groupby(["decision", "amounts"], sort=False):
        long = own.melt(["row", *keys, "amount"], list(shown), var_name="shares", value_name="share")
        long["share"] = long["share"].map("{:4.0%}".format)
        wide = long.pivot(index=["row", *keys, "shares"], columns="amount", values="share")
        wide = wide[own.sort_values("least")["amount"].unique()].rename_axis(columns=None).reset_index()
        wide = wide.drop(columns=["row", *constant, *["shares"] * (len(shown) == 1)])
        yield Section(f"Distribution of {decision}", wide)
    yield Section(f"Other {title[:1].lower()}{title[1:]}" if title else "Other statistics", rest.drop(columns=constant))
