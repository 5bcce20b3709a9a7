"""What needs single choices, which are not at hand: the regularities of section 3, and Table 3."""

import playfit
from playfit.describing.regularities import regularities as measured
from playfit.papers.market_entry.sources import STUDY, published
from playfit.papers.replication import Part

GROUPS = 50


def regularities(groups: int, seed: int, workers: int | None) -> Part:
    groups = min(groups, GROUPS)
    play = playfit.simulate(STUDY, "isaw", conditions=STUDY, groups=groups, seed=seed, workers=workers)
    ours = measured(playfit.load_panel(play.table, STUDY)).table.set_index("statistic")
    table = published("regularities").join(ours[["regularity", "value"]], on="statistic")
    unsigned = table["statistic"].str.startswith("correlation of repeating")
    table = table.assign(ours=table["value"].mask(unsigned, table["value"].abs()))
    table = table[["regularity", "statistic", "paper", "ours"]]
    return Part(
        title="Section 3's regularities: the paper's people beside SIMULATED I-SAW PLAYERS",
        table=table.rename(columns={"paper": "people_paper", "ours": "isaw_simulated"}),
        comparison=table.assign(note="the paper's is of people, and ours of simulated I-SAW players"),
        notes=(
            f"Ours are of {groups} simulated groups a game. They show whether I-SAW behaves as the people did, and do"
            " not check the paper's figures. Its first-round rate is an input, taken from the paper. The correlations"
            " of repeating are absolute, as the paper's are.",
        ),
    )


def table_3() -> Part:
    printed = published("table-3")
    cells = printed.melt("variable", var_name="statistic", value_name="paper")
    return Part(
        title="Table 3: individual differences, AS PUBLISHED AND NOT REPRODUCED",
        table=printed,
        comparison=cells.assign(note="needs each person's choices in several games"),
        notes=("It needs each person's choices in several games. `playfit describe` gives it for a file of your own.",),
    )
