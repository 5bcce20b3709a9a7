"""A study made from people's choices, so that models can be judged on whole paths of play."""

import numpy as np
import pandas as pd

from playfit.data.panel import Panel
from playfit.data.study import SCORE_COLUMNS, Study, Target
from playfit.describing.blocks import statistics_by_block
from playfit.errors import InputError, NotApplicable, listing, located
from playfit.notes import Caution
from playfit.results.facets import without_complements

_STATISTIC = ["role", "block", "statistic"]


def study_from_panel(panel: Panel, *, blocks: int = 1) -> Study:
    """Each condition's statistics by role and block, with error variances from the independent units.

    A statistic's error variance is the squared standard error of a condition's value, averaged over conditions. One
    with a single unit takes the variance between units that the others show. The study's note says what is left out.

    Parameters
    ----------
    panel
        The choices. Some condition must have two independent units.
    blocks
        How many blocks the rounds are divided into.

    Examples
    --------
    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> study = playfit.study_from_panel(playfit.load_panel(play, "stag-hunt", protocol={"rounds": 20}), blocks=2)
    >>> study.blocks, study.normalised
    (2, True)
    """
    with located(panel.source):
        notes = [*panel.notes, *_check_design(panel)]
        table = without_complements(statistics_by_block(panel, blocks))
        names = list(dict.fromkeys(table["condition"]))
        if table["units"].max() < 2:
            raise InputError(
                f"no condition has two independent units ({panel.unit_name}), so sampling error cannot be estimated."
                " Score the choices one step ahead, or write a study file."
            )
        targets, columns, left_out = [], [], []
        for _, part in table.groupby(_STATISTIC, sort=False):
            role, block, statistic = part[_STATISTIC].iloc[0]
            name = f"{role}_" * (len(panel.game.roles) > 1) + statistic + f"_{block}" * (blocks > 1)
            name += "_" * (name in ("model", "condition", *SCORE_COLUMNS))
            variance = _error_variance(part)
            if len(part) == len(names) and variance > (1e-9 * part["value"].abs().max()) ** 2:
                targets.append(Target(name, statistic, role, int(block), variance))
                columns.append(part.set_index("condition")["value"][names].to_numpy())
            else:
                left_out.append(name)
        if not targets:
            raise InputError(
                "no statistic is observed in every condition and varies between independent units. Keep the rows of"
                " conditions that have the same roles, or score the choices one step ahead."
            )
    if left_out:
        notes.append(f"Left out, as missing in a condition or the same in all units: {listing(left_out)}.")
    notes.append(
        Caution(
            f"Error variances are estimated from {panel.rows['unit'].nunique():,} independent units"
            f" ({panel.unit_name}); with few they are rough, and so is the score's scale. A score is in sample if the"
            " model's values came from these data, else held out."
        )
    )
    games = {name: panel.games[panel.condition_names.index(name)] for name in names}
    observed, note = np.column_stack(columns), " ".join(notes)
    return Study(panel.source, panel.source, games, blocks, tuple(targets), observed, note=note, sampling_error=1.0)


def _error_variance(part: pd.DataFrame) -> float:
    """The error variance of one statistic, from its row for each condition. NaN if none has two units."""
    squares = part["std_error"] ** 2
    return float(squares.fillna((squares * part["units"]).mean()).mean())


def _check_design(panel: Panel) -> list[str]:
    """Refuse data whose paths are not those that simulation would play, and note people who played a part."""
    rows, protocol = panel.rows, panel.game.protocol
    if not panel.game.rules.stages:
        raise NotApplicable(
            f"{panel.game.name} is a game tree, and `paths=` takes only game files of formulas or matrices. Score the"
            " choices one step ahead, or use `check`."
        )
    rounds = rows.groupby(["person", "condition", "match_index", "round"])["role_index"].nunique()
    has_every_role = (rounds == len(panel.game.roles)).mean() > 0.5  # then each role's path is as if it were kept
    change_roles = (rows.groupby(["person", "condition"])["role_index"].nunique() > 1).any()
    if change_roles and not has_every_role and protocol.redraw_roles == "never":
        raise NotApplicable(
            "people change roles, which by the game's protocol they do not. Add `protocol={'redraw_roles': 'round'}`,"
            " or 'match'. Or use `check`, which follows the data's own roles."
        )
    if panel.mixes_conditions:
        raise NotApplicable(
            "members of one group have different parameters, which a study's conditions cannot. Score the choices one"
            " step ahead, or use `check`."
        )
    if (rows.groupby("sequence")["condition"].nunique() > 1).any():
        raise NotApplicable(
            "learning carries over from one set of parameters to the next, but each is simulated from the start. Score"
            " the choices one step ahead, or use `check`."
        )
    stints = rounds.reset_index().groupby(["person", "condition"])
    lengths = stints.size() if protocol.rounds else stints["match_index"].nunique()
    by_game = np.array([game.protocol.matches * (game.protocol.rounds or 1) for game in panel.games])
    planned, unit = by_game[lengths.index.get_level_values("condition")], "rounds" if protocol.rounds else "matches"
    expected = " or ".join(map(str, np.unique(planned)))
    if (lengths == planned).mean() < 0.5:
        raise InputError(
            f"people played {listing(sorted(set(lengths)), 5)} {unit} a condition, but the game's protocol has"
            f" {expected}, so simulated paths would not match. Set its `rounds` and `matches` to the experiment's."
        )
    if other := int((lengths != planned).sum()):
        return [
            f"{other:,} of {len(lengths):,} paths are not {expected} {unit} long; their blocks are shares of their own."
        ]
    return []
