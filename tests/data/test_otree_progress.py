"""Exports of made-up oTree sessions in which it is known who chose what, and whose field starts at 0."""

import numpy as np
import pandas as pd
import pytest
from support import shared

from playfit import read
from playfit.errors import InputError

ROUNDS = 6


def session(stops, pages=("Decide", "Wait", "Results"), before=0, after=0, seed=0):
    """The per-app export, the page times, and which rows are choices. Pair `i` stops on page `stops[i]`."""
    sequence = [("intro", f"Page{n}", 1) for n in range(before)]
    sequence += [("game", page, number) for number in range(1, ROUNDS + 1) for page in pages]
    sequence += [("exit", f"Page{n}", 1) for n in range(after)]
    draw, rows, times = np.random.default_rng(seed), [], []
    for person in range(2 * len(stops)):
        stop = stops[person // 2]
        done, (app, page, _) = sequence[: stop - 1], sequence[min(stop, len(sequence)) - 1]
        times += [(f"p{person}", *each, index, 0, int(each[1] == "Wait")) for index, each in enumerate(done, 1)]
        for number in range(1, ROUNDS + 1):
            chose = ("game", "Decide", number) in done
            choice = int(draw.integers(2)) if chose else 0
            rows.append(
                {
                    "participant.code": f"p{person}",
                    "participant._index_in_pages": stop,
                    "participant._max_page_index": len(sequence),
                    "participant._current_app_name": app,
                    "participant._current_page_name": page,
                    "player.choice": choice,
                    "player.payoff": 2 * choice * (("game", "Wait", number) in done),
                    "group.id_in_subsession": person // 2 + 1,
                    "subsession.round_number": number,
                    "session.code": "s",
                    "chose": chose,
                }
            )
    export = pd.DataFrame(rows)
    names = [
        "participant_code",
        "app_name",
        "page_name",
        "round_number",
        "page_index",
        "timeout_happened",
        "is_wait_page",
    ]
    return export, pd.DataFrame(times, columns=names), export.pop("chose").to_numpy()


def kept(files, **options):
    return read(files, **options).table["player.choice"].notna().to_numpy()


@pytest.mark.parametrize("stop", [1, 4, 6, 7, 9, 16, 18, 19])
def test_in_a_session_of_one_app_the_export_tells_exactly(stop):
    export, _, chose = session([19, stop])
    assert kept(export).tolist() == chose.tolist()


def test_a_wide_export_tells_the_same():
    export, _, chose = session([19, 7])
    lasting = [name for name in export if name.startswith(("participant", "session"))]
    wide = export.pivot(index=lasting, columns="subsession.round_number")
    wide = wide.set_axis([f"game.{number}.{name}" for name, number in wide.columns], axis=1).reset_index()
    table = read(wide).table.sort_values(["participant.code", "subsession.round_number"])
    assert table["player.choice"].notna().tolist() == chose.tolist()


@pytest.mark.parametrize("pages", [("Decide", "Wait"), ("Instructions", "Decide", "Wait", "Results")])
@pytest.mark.parametrize("seed", range(8))
def test_among_other_apps_no_initial_value_is_kept(pages, seed):
    draw = np.random.default_rng(seed)
    before, after = draw.integers(1, 5, 2)
    end = before + ROUNDS * len(pages)
    export, times, chose = session([end + after + 1, *draw.integers(1, end + after + 1, 3)], pages, before, after, seed)
    assert kept([export, times]).tolist() == chose.tolist()
    alone = kept(export, app="game")
    assert not (alone & ~chose).any()
    assert alone[(export["player.payoff"] != 0) | (export["participant._index_in_pages"] > end + after)].all()


def test_a_stop_that_may_be_in_a_later_app_is_asked_about(tmp_path):
    export, _, chose = session([22, 20], after=3)
    export.loc[export["participant._index_in_pages"] == 20, ["player.choice", "player.payoff"]] = (
        [[1, 2]] * 3 + [[0, 0]] * 3 + [[1, 2]] * 3 + [[0, 0]] * 3
    )
    with pytest.raises(InputError, match="`app="):
        read(export)
    assert chose.all() and kept(export, app="game").all()


def test_a_choice_in_a_field_that_starts_empty_is_kept():
    export, _, chose = session([19, 8])
    export["player.choice"] = export["player.choice"].where(chose)
    assert kept(export).tolist() == chose.tolist()


@pytest.mark.parametrize("name", ["v2.2_dictator.csv", "v5.4_dictator.csv"])
def test_real_exports_of_unfinished_sessions_lose_no_choice(name):
    path = shared(f"data/otree/{name}")
    assert read(path).table["group.kept"].count() == pd.read_csv(path)["group.kept"].count()
