import json
import os
import re
import subprocess

import pytest
from typer.core import TyperGroup
from typer.testing import CliRunner

from fourfold import __version__, cli
from fourfold.schemas.options import Options
from tests.server import FOURFOLD

ROWS = "truth;guess;n\nja;ja;9\nja;nein;1\nnein;nein;10\n"
COLUMNS = ["--y-true", "truth", "--y-pred", "guess", "--count", "n", "--positive-label", "ja"]


def fourfold(*arguments, **env):
    command = [FOURFOLD, *arguments]
    return subprocess.run(command, input=ROWS, capture_output=True, text=True, env=os.environ | env)


def test_a_file_gives_the_servers_report(http, tmp_path):
    (path := tmp_path / "rows.csv").write_text(ROWS)
    result = fourfold("evaluate", path, *COLUMNS, "--format", "json")
    form = {"y_true": "truth", "y_pred": "guess", "count": "n", "positive_label": "ja"}
    expected = http.accepted(http.upload({"rows.csv": ROWS}, **form))
    assert (result.returncode, json.loads(result.stdout)) == (0, expected)


@pytest.mark.parametrize(
    ("bar", "level", "status", "code"),
    [(0.9, None, "pass", 0), (0.95, None, "fail", 1), (0.9, 0.95, "inconclusive", 1)],
)
@pytest.mark.slow
def test_the_gate_sets_the_exit_code(bar, level, status, code):
    options = {"require": [{"score": "binary.recall", "min": bar}], "confidence_level": level}
    result = fourfold("evaluate", "-", *COLUMNS, "--options", json.dumps(options))
    assert result.returncode == code
    assert f"### Gate: **{status}**" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "env", "words"),
    [
        (["evaluate", "-"], {}, '"truth", "guess"'),
        (["evaluate", "missing.csv"], {}, "missing.csv"),
        (["evaluate", "-", *COLUMNS, "--options", "{"], {}, "options"),
        (["evaluate", "-", *COLUMNS], {"FOURFOLD_MAX_BODY_BYTES": "20"}, "20 bytes"),
        (["evaluate", "-", *COLUMNS, "--y-pred", "truth"], {}, "--y-pred is given more than once"),
        (["evaluate", "-", *COLUMNS, "--slices", ""], {}, "--slices is empty"),
        (
            ["evaluate", "-", '--options={"beta": 1}', '--options={"beta": 2}'],
            {},
            '"beta" is set twice',
        ),
        (["serve"], {"FOURFOLD_WORKERS": "many"}, "FOURFOLD_WORKERS"),
    ],
)
@pytest.mark.slow
def test_bad_input_exits_2_with_a_message(arguments, env, words):
    result = fourfold(*arguments, **env)
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr


@pytest.mark.parametrize(("bar", "code"), [(0.9, 0), (0.9999, 1)])
def test_on_inconclusive_pass_forgives_a_gate_that_lacks_rows(bar, code):
    options = {"require": [{"score": "binary.recall", "min": bar}], "confidence_level": 0.95}
    arguments = ["evaluate", "-", *COLUMNS, "--options", json.dumps(options)]
    codes = [
        CliRunner().invoke(cli.main, [*arguments, *flag], input=ROWS).exit_code
        for flag in ([], ["--on-inconclusive", "pass"])
    ]
    assert codes == [1, code]


def test_the_checks_of_repeated_options_add_up():
    parts = [{"require": [{"score": "recall", "min": bar}]} for bar in (0.95, 0.5)] + [{"beta": 2}]
    options = [f"--options={json.dumps(part)}" for part in parts]
    result = fourfold("evaluate", "-", *COLUMNS, *options, "--format=json")
    report = json.loads(result.stdout)
    assert [check["status"] for check in report["gate"]["checks"]] == ["fail", "pass"]
    assert (result.returncode, "fbeta" in report["binary"]) == (1, True)


@pytest.fixture
def in_process(tmp_path, monkeypatch):
    """Runs the command among a few files."""
    monkeypatch.chdir(tmp_path)
    for name, text in {
        "truth.csv": "id,y_true,n\na,1,90\nb,1,10\nc,0,100\n",
        "old.csv": "id,y_pred\nc,0\nb,0\na,1\n",
        "new.csv": "id,y_pred\nb,1\na,1\nc,0\n",
        "tags.csv": "y_true,y_pred\na|b,a\nb,b\n",
        "shy.csv": "id,y_pred\nb,1\nc,0\n",
        "easy.json": '{"require": [{"score": "recall", "min": 0.5}]}',
        "hard.json": '{"require": [{"score": "recall", "min": 0.999}]}',
    }.items():
        (tmp_path / name).write_text(text)
    return lambda line: CliRunner().invoke(cli.main, line, catch_exceptions=False)


COMPARE = "compare old.csv new.csv --truth-file truth.csv --count n"
SORTED = "compare new.csv old.csv --truth-file truth.csv --count n --id id"
SHY = """evaluate shy.csv --truth-file truth.csv --count n --id id \
    --options '{"missing_prediction": "drop"}'"""


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        (f"{COMPARE} --id id", 0, "new"),
        (f"{COMPARE} --id id --options @easy.json", 0, "pass"),
        (f"{COMPARE} --id id --options @easy.json --options @hard.json", 1, "inconclusive"),
        (f"{SORTED} --options @easy.json", 2, "champion is required"),
        (f"{SORTED} --options @easy.json --champion old", 0, "pass"),
        (f"{SHY} --options @easy.json --on-inconclusive pass", 1, "taken as wrong"),
        (f"{COMPARE} --id id --options @none.json", 2, "none.json"),
        (f"{COMPARE} --id id --id n", 2, "--id is given more than once"),
        (f"{COMPARE} gone.csv --id id", 2, "gone.csv"),
        (COMPARE, 2, "by_position"),
        ("evaluate tags.csv --multilabel --separator |", 0, "Multilabel"),
        ("evaluate tags.csv --separator |", 2, "separator has no effect"),
        ("evaluate tags.csv --multilabel --positive-label a", 2, "with --multilabel"),
    ],
)
def test_exit_statuses_of_the_other_jobs(in_process, line, status, words):
    result = in_process(line)
    assert (result.exit_code, words in result.output) == (status, True), result.output


def test_flags_are_the_options_of_the_same_name(in_process):
    start = "evaluate truth.csv --y-score n --format json"
    check = {"score": "recall", "min": 0.1}
    options = {"score_kind": "percent", "threshold": 0.5, "confidence_level": 0.9, "curves": True}
    options |= {"scores": ["lift", "fdr"], "labels": [1, 0], "require": [check]}
    flags = "--score-kind percent --threshold .5 --confidence-level 0.9 --curves --scores lift"
    flags += f" --scores fdr --labels [1,0] --require '{json.dumps(check)}'"
    reports = [
        json.loads(in_process(f"{start} {given}").stdout)
        for given in (flags, f"--options '{json.dumps(options)}'")
    ]
    assert reports[0] == reports[1]
    assert reports[0]["threshold"]["value"] == 0.5
    twice = in_process(f"""{start} --beta 2 --options '{{"beta": 3}}'""")
    assert (twice.exit_code, "twice" in twice.output) == (2, True)


def test_help_lists_every_option_and_version_is_the_packages(in_process):
    shown = in_process("evaluate --help").output + in_process("compare --help").output
    flags = set(re.findall(r"--([a-z-]+)", shown))
    assert {name.replace("_", "-") for name in Options.model_fields} <= flags
    assert in_process("--version").output == f"fourfold {__version__}\n"


@pytest.mark.slow
def test_a_terminal_gets_text_and_a_pipe_gets_markdown():
    screen, terminal = os.openpty()
    subprocess.run([FOURFOLD, "evaluate", "-", *COLUMNS], input=ROWS, text=True, stdout=terminal)
    assert os.read(screen, 2**16).startswith(b"Classifier report: ")
    assert fourfold("evaluate", "-", *COLUMNS).stdout.startswith("## Classifier report")


def test_a_crash_does_not_exit_as_a_failed_gate_does(in_process, monkeypatch):
    monkeypatch.setattr(cli, "as_form", lambda *_: 1 / 0)
    result = in_process("evaluate old.csv")
    assert (result.exit_code, "ZeroDivisionError" in result.output) == (3, True)


def test_patterns_are_expanded_for_files_and_never_for_columns(in_process, monkeypatch):
    assert "new" in in_process("compare [no][el][wd].csv --truth-file truth.csv --id id").output
    seen = {}
    monkeypatch.setattr(TyperGroup, "main", lambda *_, **keywords: seen.update(keywords))
    cli.main([])
    assert seen["windows_expand_args"] is False


@pytest.mark.slow
def test_progress_shows_on_a_terminal_and_nowhere_else():
    screen, terminal = os.openpty()
    command = [FOURFOLD, "evaluate", "-", *COLUMNS, "--format=json"]
    env = os.environ | {"TERM": "xterm"}
    shown = subprocess.run(
        command, input=ROWS, text=True, stdout=subprocess.PIPE, stderr=terminal, env=env
    )
    assert b"Evaluating 3 rows" in os.read(screen, 2**16)
    piped = fourfold(*command[1:])
    assert (piped.stdout, piped.stderr) == (shown.stdout, "")
