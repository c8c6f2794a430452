import subprocess

import pytest

from rocwidgets.common.shell import quote, set_variables
from tests.support import needs

AWKWARD = ["", "two words", "it's", "$(echo x)`echo y`", "a;b|c&d", "*", "~", "line\nbreak", "\\"]


def bash(script):
    return subprocess.run(
        [needs.tool("bash"), "-c", script], capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.parametrize("word", AWKWARD)
def test_bash_reads_back_the_same_word_and_value(word):
    assignment = set_variables({"KEPT": word, "GONE": None}, "bash")
    script = f'GONE=1; {assignment}; printf "[%s]" {quote(word, "bash")} "$KEPT" "${{GONE-unset}}"'
    assert bash(script) == f"[{word}][{word}][unset]"


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("C:\\logs\\a.txt", "C:\\logs\\a.txt"),
        ("", "''"),
        ("$env:X y", "'$env:X y'"),
        ("it's ‘so’", "'it''s ‘‘so’’'"),
    ],
)
def test_powershell_words(word, quoted):
    assert quote(word, "powershell") == quoted


def test_powershell_variables():
    assert set_variables({"A": "1", "B": None}, "powershell") == "$env:A = '1'; $env:B = $null"
