import numpy as np
import pandas as pd
import pytest

from playfit.data.sources.tables import read_sheet, read_table
from playfit.errors import InputError
from playfit.report.tables import render

CLEAN = pd.DataFrame({"name": ["a b", "NA", "None"], "k": [2, 3, 1200], "p": [0.5, np.nan, -1.25]})


def saved(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize(
    "text",
    [
        "name,k,p\na b,2,0.5\nNA,3,\nNone,1200,-1.25",
        "\ufeffname;k;p\r\na b;2;0,5\r\nNA;3;\r\nNone;1.200;-1,25\r\n",
        "name\tk\tp\ra b\t2\t.5\rNA\t3\tNA\rNone\t1200\t-1.25\r",
        'My study, 2024\n\n name , k , p ,\n a b , 2, "0.5",\n,,,\nNA,3\n\nNone,"1,200",\u22121.25,\n\n',
        "sep=;\nTitle;;\nname;k;p\na b;2;0,5\nname;k;p\nNA;3;\nNone;1200;-1,25\n",
    ],
)
def test_text_as_people_save_it(tmp_path, text):
    pd.testing.assert_frame_equal(read_table(saved(tmp_path, text)), CLEAN)


def test_other_formats(tmp_path):
    CLEAN.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    CLEAN.astype({"k": "int16", "p": "float32"}).to_stata(tmp_path / "t.dta", write_index=False)
    CLEAN.astype({"name": "category"}).to_parquet(tmp_path / "t.parquet")
    for source in [*tmp_path.iterdir(), CLEAN.set_index("name")]:
        pd.testing.assert_frame_equal(read_table(source), CLEAN)


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("k\n1\n2\n", [1, 2]),
        ("k\n1,5\n2,25\n", [1.5, 2.25]),
        ("k\n01\n1\n", ["01", "1"]),
        ("k\n1.1\n1.10\n", ["1.1", "1.10"]),
        ("k\nNA\nNA\n", ["NA", "NA"]),
        ("k\n12345678901234567\n12345678901234568\n", ["12345678901234567", "12345678901234568"]),
        ("k\n1.234\n", [1.234]),
        ("k\n0.30000000000000004\n", [0.1 + 0.2]),
    ],
)
def test_one_column_keeps_its_meaning(tmp_path, text, cells):
    assert read_table(saved(tmp_path, text))["k"].tolist() == cells


def test_our_own_csv_reads_back(tmp_path):
    frame = pd.DataFrame({"=odd": ["=1+1", "-", "+x", "'tis"], "n": [-1, 2, 3, 4]})
    pd.testing.assert_frame_equal(read_table(saved(tmp_path, render(frame, "csv"))), frame)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("1,2\n3,4\n", "Add a header row"),
        ("a,a\n1,2\n", "2 columns are named 'a'"),
        ("a,b\n1,2\n1,2,5\n", "row 3 has more cells"),
        ("a;b\n1;1,234\n", "row 2, column b: 1,234 could have"),
        ('a,b\n1,"x\n2,y\n', "quote"),
    ],
)
def test_bad_text_names_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(tmp_path, text))


def test_encodings_are_named_not_guessed(tmp_path):
    path = saved(tmp_path, "name\nZoë\n", "cp1252")
    with pytest.raises(InputError, match="`encoding="):
        read_table(path)
    assert read_table(path, encoding="cp1252")["name"].tolist() == ["Zoë"]


def test_a_workbook_of_several_sheets_needs_one_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        CLEAN.head(1).to_excel(book, sheet_name="pilot", index=False)
        CLEAN.to_excel(book, sheet_name="main", index=False)
    with pytest.raises(InputError, match="pilot, main"):
        read_table(tmp_path / "t.xlsx")
    assert len(read_table(tmp_path / "t.xlsx", sheet="main")) == 3


def test_stata_labels_replace_numbers_only_where_nothing_is_lost(tmp_path):
    frame = pd.DataFrame({name: [1, 2] for name in ("full", "partial", "repeated")} | {"p": np.float32([0.1, 0.7])})
    labels = {"full": {1: "a", 2: "b"}, "partial": {1: "a"}, "repeated": {1: "a", 2: "a"}}
    frame.to_stata(tmp_path / "t.dta", write_index=False, value_labels=labels)
    expected = {"full": ["a", "b"], "partial": [1, 2], "repeated": [1, 2], "p": [0.1, 0.7]}
    assert read_table(tmp_path / "t.dta").to_dict("list") == expected
    assert read_sheet(tmp_path / "t.dta").labels == labels


@pytest.mark.parametrize(("name", "content"), [("t.dta", b"a,b"), ("t.xlsx", b"PK\x03\x04.."), ("t.parquet", b"PAR1.")])
def test_damaged_files(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match="is not a readable"):
        read_table(tmp_path / name)
