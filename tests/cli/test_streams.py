"""What the command writes when its output is redirected."""

import io
import os
import subprocess
import sys

import pandas as pd

from zoo.cli.main import main
from zoo.files.console import results, say
from zoo.files.tables import write_csv

NAME = "Łukasz 李"


def written_on_windows(command, monkeypatch, is_terminal=False):
    """Return the bytes of standard output and error, which are opened as Python opens them on Windows."""
    streams = [io.TextIOWrapper(io.BytesIO(), "cp1252", newline="\r\n") for _ in range(2)]
    for name, stream in zip(("stdout", "stderr"), streams, strict=True):
        stream.isatty = lambda: is_terminal
        monkeypatch.setattr(sys, name, stream)
    monkeypatch.setattr("zoo.cli.cache.run", lambda _: command())
    assert main(["cache"]) == 0
    return [stream.detach().getvalue() for stream in streams]


def test_redirected_output_is_utf8_whatever_the_code_page(tmp_path):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "ZOO_CACHE": str(tmp_path / NAME)}
    done = subprocess.run([sys.executable, "-m", "zoo.cli", "cache"], capture_output=True, env=environment)
    assert (done.returncode, done.stdout.decode()) == (0, f"{tmp_path / NAME} is empty.\n")


def test_a_file_name_that_is_not_unicode_is_spelt_out(monkeypatch):
    written = written_on_windows(lambda: results.print("caf\udce9") or say(NAME), monkeypatch)
    assert written == [b"caf\\udce9\n", f"{NAME}\n".encode()]


def test_a_terminal_keeps_its_code_page_and_spells_out_the_rest(monkeypatch):
    out, _ = written_on_windows(lambda: print("Zoë 李"), monkeypatch, is_terminal=True)
    assert out == b"Zo\xeb \\u674e\r\n"


def test_redirected_csv_has_the_bytes_of_a_saved_one(monkeypatch, tmp_path):
    table = pd.DataFrame({"subject": ["ann", "two\nlines"], "grade": [1, 2]})
    write_csv(table, tmp_path / "saved.csv")
    out, _ = written_on_windows(lambda: write_csv(table, sys.stdout), monkeypatch)
    assert out == (tmp_path / "saved.csv").read_bytes() == b'subject,grade\r\nann,1\r\n"two\nlines",2\r\n'
