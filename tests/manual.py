"""Reading the manual in tests: its examples, and the figures that it quotes."""

import doctest
import re
import shlex

import pytest
from support import ROOT

import playfit
from playfit.cli import main

_BLOCK = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_MINUS = "\N{MINUS SIGN}"
_NUMBER = rf"([-{_MINUS}]?(?:\d+(?:,\d{{3}})*(?:\.\d+)?|\.\d+))"


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page):
    """The language, file name and text of each fenced block."""
    return _BLOCK.findall(text_of(page))


def lines_of(script):
    return script.replace("\\\n", " ").splitlines()


def commands(page):
    return [line for language, _, script in blocks(page) if language == "sh" for line in lines_of(script)]


def run_playfit(line):
    with pytest.raises(SystemExit) as stop:
        main(shlex.split(line, comments=True)[1:])
    assert stop.value.code == 0, line


def run_docstring(public):
    """Whether the examples in a docstring give what they show. Those that do not are printed."""
    examples = doctest.DocTestParser().get_doctest(public.__doc__ or "", {"playfit": playfit}, public.__name__, None, 0)
    return not doctest.DocTestRunner(verbose=False).run(examples).failed


def assert_quotes(page, passage, *values, noise=0.0):
    """The page has this passage, with each `{}` in it showing one of the values to the digits printed.

    `noise` is a further allowance for a simulated figure, which another processor may round differently.
    """
    pattern = _NUMBER.join(re.escape(" ".join(f"<{passage}>".split())[1:-1]).split(re.escape("{}")))
    found = re.search(pattern, " ".join(text_of(page).split()))
    assert found, f"{page} no longer says: {passage}"
    for printed, value in zip(found.groups(), values, strict=True):
        rounding = 0.5 * 10 ** -len(printed.partition(".")[2])
        number = float(printed.replace(",", "").replace(_MINUS, "-"))
        assert abs(number - value) <= rounding + noise + 1e-12, f"{page} has {printed} for {value:.6g} in: {found[0]}"
