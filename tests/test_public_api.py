"""The public names: documented, complete, and still those of the last release."""

import ast
import importlib
import importlib.metadata
import inspect
import re
import typing
from pathlib import Path

import pytest
import typer

import surpriselab
from support.public import CLASSES, FUNCTIONS, MODULES, PACKAGES, PUBLIC
from surpriselab.cli.main import OPTIONS, app
from surpriselab.core.arguments import argument, naming_options

ROOT = Path(__file__).resolve().parents[1]
RELEASED = ROOT / "tests" / "fixtures" / "format_1"


def written_docstring(value):
    """Read it from the source: Python makes one up for a dataclass, and others are inherited."""
    return ast.get_docstring(ast.parse(inspect.getsource(value)).body[0]) or ""


def test_the_version_is_that_of_the_installed_package():
    assert surpriselab.__version__ == importlib.metadata.version("surpriselab")


@pytest.mark.parametrize("name", PUBLIC)
def test_every_public_name_is_in_the_manual_and_is_not_a_module(name):
    assert not inspect.ismodule(PUBLIC[name])
    assert f"`{name.split('.')[1]}`" in (ROOT / "docs" / "python-api.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", CLASSES)
def test_every_public_class_has_a_docstring_of_its_own(name):
    assert written_docstring(CLASSES[name])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_public_function_describes_each_parameter_and_its_result_and_has_an_example(name):
    _, *parts = re.split(r"(?m)^(\w+)\n-+\n", written_docstring(FUNCTIONS[name]))
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    described = [
        each for line in re.findall(r"(?m)^\w.*", sections.get("Parameters", "")) for each in line.split(", ")
    ]
    assert sorted(described) == sorted(inspect.signature(FUNCTIONS[name]).parameters)
    assert sections["Returns"].strip()
    assert f"{name.split('.')[1]}(" in sections["Examples"]


def our_classes_in(annotation):
    if isinstance(annotation, list):
        return {found for each in annotation for found in our_classes_in(each)}
    own = (
        {annotation}
        if inspect.isclass(annotation) and annotation.__module__.startswith("surpriselab")
        else set()
    )
    return own | our_classes_in(list(typing.get_args(annotation)))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_whatever_a_public_function_takes_or_returns_is_public(name):
    annotations = list(typing.get_type_hints(inspect.unwrap(FUNCTIONS[name])).values())
    assert our_classes_in(annotations) <= set(CLASSES.values())


def test_the_names_in_the_last_releases_manual_still_work():
    for line in (RELEASED / "public_names.txt").read_text().splitlines():
        package, *names = line.split()
        assert [name for name in names if not hasattr(MODULES[package], name)] == []


def test_the_imports_of_the_last_releases_example_still_work():
    imports = re.findall(r"from (surpriselab\S+) import (\w+)", (RELEASED / "own_experiment.py").read_text())
    assert len(imports) == 5
    for module, name in imports:
        assert getattr(importlib.import_module(module), name) in PUBLIC.values()


def source_nodes():
    for package in PACKAGES:
        for path in (ROOT / package).rglob("*.py"):
            yield from ((path, node) for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))))


def all_options(command):
    own = {option for parameter in command.params for option in parameter.opts}
    return own.union(*map(all_options, getattr(command, "commands", {}).values()))


def test_each_argument_that_a_message_names_exists_in_python_and_on_the_command_line():
    calls = [
        node
        for _, node in source_nodes()
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "argument"
    ]
    named = {call.args[0].value for call in calls}
    assert len(named) > 20
    assert named <= {
        each for function in FUNCTIONS.values() for each in inspect.signature(function).parameters
    }
    with naming_options(OPTIONS):
        assert set(map(argument, named)) <= all_options(typer.main.get_command(app))


def test_no_message_spells_out_an_option_where_python_would_show_it():
    nodes = list(source_nodes())
    for_the_command_line = {
        id(part)
        for _, node in nodes
        if isinstance(node, ast.keyword) and node.arg == "command_line"
        for part in ast.walk(node)
    }
    spelled_out = {
        path.name
        for path, node in nodes
        if isinstance(node, ast.Constant) and id(node) not in for_the_command_line
        if re.search(r"(?<![\w-])--[a-z]", str(node.value))
    }
    assert spelled_out == {"arguments.py"}
