"""The command line, Python and HTTP have the same options, with the same defaults."""

import inspect
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import click
import pytest

import hinsearch
from hinsearch.cli.main import main
from hinsearch.cli.output import KEYWORD, to_cli_message
from hinsearch.web import queries

WIDOM = "Jennifer Widom"
COMMANDS = {name: command for name, command in main.commands.items() if not isinstance(command, click.Group)}
COMMANDS |= {f"evaluate_{name}": command for name, command in main.commands["evaluate"].commands.items()}
REQUESTS = {
    "find": "Find",
    "paths": "PathsBetween",
    "similar": "Similar",
    "recommend": "Recommend",
    "explain": "Explain",
    "lookup": "Lookup",
}
REQUESTS |= {"show": "Show"}


def parameters_of(name):
    functions = [getattr(hinsearch.Graph, name, None) or getattr(hinsearch, name)]
    if name == "evaluate_alignment":
        functions.append(hinsearch.sweep_alignment)
    return {key: value for function in functions for key, value in inspect.signature(function).parameters.items()}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_option_of_a_command_is_one_of_its_method(name):
    parameters = parameters_of(name)
    for option in COMMANDS[name].params:
        keyword = option.opts[-1].lstrip("-").replace("-", "_")
        # The formats are methods of the result, and the budget is an option of `open`.
        if isinstance(option, click.Option) and keyword not in ("json", "csv", "tsv", "memory"):
            assert keyword in parameters
            if option.show_default:
                assert option.default == parameters[keyword].default


@pytest.mark.parametrize("name", REQUESTS)
def test_a_request_has_the_options_of_its_method(name):
    parameters, fields = parameters_of(name), getattr(queries, REQUESTS[name]).model_fields
    assert fields.keys() - {"format"} == parameters.keys() - {"self"}
    for keyword, field in fields.items():
        if keyword != "format" and not field.is_required():
            assert (field.default or None) == (parameters[keyword].default or None)


def test_weights_as_a_list_or_a_dict(cli, sample):
    printed = cli("similar", sample, WIDOM, "--path", "APA", "--path", "APVPA", "--weight", 3, "--weight", 1, "--json")
    with hinsearch.open(sample) as graph:
        listed = graph.similar(WIDOM, ["APA", "APVPA"], weight=[3, 1])
        assert listed.to_dict() == graph.similar(WIDOM, {"APA": 3, "APVPA": 1}).to_dict() == json.loads(printed.stdout)
        joined = graph.join(["APA", "APVPA"], weight=[3, 1], nodes=WIDOM)
        assert [pair.score for pair in joined] == [hit.score for hit in listed]


def test_a_row_of_paths_is_a_path(sample):
    with hinsearch.open(sample) as graph:
        assert graph.similar(WIDOM, graph.paths("author", "author")[0]).paths == {"APA": 1}


def test_python_shows_a_table_as_the_command_does(cli, sample):
    with hinsearch.open(sample) as graph:
        assert repr(graph.similar(WIDOM, "APA")) + "\n" == cli("similar", sample, WIDOM, "--path", "APA").stdout
        assert repr(graph.join("APA", k=1)).endswith("more rows")


@pytest.mark.parametrize(
    "arguments",
    [
        ["align", "{}"],
        ["evaluate", "ranking", "{}"],
        ["join", "{}", "-o", "x.csv"],
        ["similar", "{}", WIDOM, "--weight", "1"],
        ["info", "{}", "--json", "--csv"],
    ],
)
def test_missing_or_clashing_options_are_wrong_usage(cli, sample, arguments):
    cli(*(word.format(sample) for word in arguments), code=2)


def test_a_message_spells_options_as_its_reader_does(cli, sample):
    relation = {"relation": "knows", "from_type": "author", "to_type": "author"}
    with hinsearch.open(sample) as graph, pytest.raises(hinsearch.InputError, match="`directed=True` or `directed=F"):
        graph.add(edge=("1", "2"), dry_run=True, **relation)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in relation.items()]
    assert "--directed or --undirected." in cli("add", sample, "--edge", 1, 2, "--dry-run", *flags, code=1).stderr


def test_messages_name_only_options_that_exist():
    flags = {
        flag for command in COMMANDS.values() for each in command.params for flag in each.opts + each.secondary_opts
    }
    source = "".join(file.read_text("utf-8") for file in Path(hinsearch.__file__).parent.rglob("*.py"))
    named = {to_cli_message(keyword[0]).split()[0] for keyword in KEYWORD.finditer(source)}
    assert {"--max-steps", "--undirected"} <= named <= flags


def test_only_work_that_lasts_and_is_not_silenced_gets_a_bar():
    program = (
        "import time\n"
        "from hinsearch.support.progress import no_progress, working\n"
        "with working('[outer]'):\n"
        "    with working('brief'): pass\n"
        "    with working('inner', 2): time.sleep(1)\n"
        "    with no_progress(), working('silent'): time.sleep(1)\n"
    )
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen([sys.executable, "-c", program], stderr=terminal, env={**os.environ, "TERM": "xterm"}):
        os.close(terminal)
        with suppress(OSError):
            while piece := os.read(screen, 2**16):
                shown += piece
    assert [word in shown for word in (b"[outer]", b"inner", b"brief", b"silent")] == [True, True, False, False]
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stderr == b""


def test_notes_are_logged(sample, caplog):
    with hinsearch.open(sample) as graph, caplog.at_level("INFO", "hinsearch"):
        assert graph.find("qqqqqq").notes == caplog.messages != []
