"""The library names options as Python's keywords, and the command line shows them as flags."""

import re
import shlex

import pytest
from support import ROOT

import playfit
from playfit.cli import main
from playfit.cli.options import OPTIONS, keyword
from playfit.errors import option
from playfit.shell import as_flags, flag


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        ("Give `from_round=3`, or raise `starts=`.", "Give --from-round 3, or raise --starts."),
        ("`first_round=False` `profile=True` `checkpoints=None`", "--no-first-round --profile --checkpoints off"),
        ("`parameters={'k': 5}` `protocol={'carry_over': True}`", "--set k=5 --protocol carry_over=true"),
        ("`columns={'group': None, 'role': 'seat'}`", "--columns 'group=,role=seat'"),
        ("`about=(0.5, 0.75)` `missing='-99'`", "--about '0.5,0.75' --missing=-99"),
        ("`table` has `pool`, and the column `a=b c`", "`table` has `pool`, and the column `a=b c`"),
    ],
)
def test_options_become_flags_and_other_text_stays(message, typed):
    assert as_flags(message) == typed


@pytest.mark.parametrize("value", ["Ann's data", '`my column` != "x"', r"C:\my lab", "$x;y", "\u03bb"])
def test_a_hint_can_be_pasted_into_python_and_into_a_shell(value):
    hint = option("where", value)
    assert eval(f"dict({hint.strip('`')})") == {"where": value}
    assert shlex.split(as_flags(hint)) == ["--where", value]


def test_one_error_is_spelt_for_whoever_reads_it(capsys):
    with pytest.raises(playfit.InputError, match="`from_round=` cannot be used"):
        playfit.score("market-entry", from_round=3)
    with pytest.raises(SystemExit):
        main(["score", "market-entry", "--from-round", "3"])
    assert "--from-round cannot be used" in capsys.readouterr().err


def test_every_option_that_the_source_names_is_a_flag_of_some_command():
    flags = {flag(keyword(name)) for name in OPTIONS}
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))
    without_docstrings = "".join(source.split('"""')[::2])
    named = re.findall(r"`([a-z][a-z_]*)=[^`\n]*`", without_docstrings)
    assert "from_round" in named
    assert {name for name in named if flag(name) not in flags} == set()


def test_the_library_names_no_flag():
    package = ROOT / "src" / "playfit"
    about_commands = ("cli", "shell.py", "api/starter.py")  # the last writes comments on commands into game files
    named = [
        f"{path.name}: {line.strip()}"
        for path in package.rglob("*.py")
        if not path.relative_to(package).as_posix().startswith(about_commands)
        for line in path.read_text(encoding="utf-8").splitlines()
        if re.search(r"(?<![\w-])--[a-z{]", line) and not re.search(r"\bplayfit [a-z]+ .*--", line)  # a whole command
    ]
    assert named == []
