"""Every public name explains each of its parameters, and has an example that runs."""

import inspect
import re

import pytest
from manual import run_docstring

import playfit
from playfit.data.options import ReadingOptions
from playfit.tasks import WorkOptions


def public_objects():
    """The public names, and the public methods of those that are classes. An inherited method comes once."""
    found = {}
    for name in playfit.__all__:
        if inspect.ismodule(public := getattr(playfit, name)):  # which stands for a function
            continue
        found[public] = name
        for method_name, method in inspect.getmembers(public) if inspect.isclass(public) else ():
            function = getattr(method, "__func__", method)
            if not method_name.startswith("_") and inspect.isfunction(inspect.unwrap(function)):
                found.setdefault(function, f"{name}.{method_name}")
    return {name: public for public, name in found.items()}


PUBLIC = public_objects()


def explained(public, section="Parameters"):
    """The names that have an entry, with a description, in a section of a NumPy-style docstring."""
    found = re.search(rf"^{section}\n-+\n(.*?)(?=^\w[\w ]*\n-+$|\Z)", inspect.getdoc(public), re.MULTILINE | re.DOTALL)
    entries = re.findall(r"^([*\w][*\w, ]*?)(?: : .*)?\n    \S", found[1], re.MULTILINE) if found else []
    return {name.strip("* ") for entry in entries for name in entry.split(",")}


@pytest.mark.parametrize("name", [name for name, public in PUBLIC.items() if not inspect.isclass(public)])
def test_a_function_explains_its_parameters_and_no_others(name):
    assert inspect.getdoc(PUBLIC[name])
    assert explained(PUBLIC[name]) == inspect.signature(PUBLIC[name]).parameters.keys() - {"self", "cls"}


@pytest.mark.parametrize(("name", "options"), [("load_panel", ReadingOptions), ("compare", WorkOptions)])
def test_the_shared_options_are_explained_in_one_place(name, options):
    assert explained(PUBLIC[name], "Other Parameters") == options.__annotations__.keys()


def test_every_public_name_has_an_example():
    assert [name for name, public in PUBLIC.items() if "." not in name and ">>> " not in (public.__doc__ or "")] == []


@pytest.mark.slow
def test_the_examples_run(tmp_path, monkeypatch):
    """In one process, since they share their compiled code. That of `replicate` runs in the paper's own tests."""
    monkeypatch.chdir(tmp_path)
    assert [name for name, public in PUBLIC.items() if name != "replicate" and not run_docstring(public)] == []
