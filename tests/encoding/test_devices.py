"""Choosing a GPU and preparing for it, on a machine that need have none."""

import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(("given", "expected"), [(None, ":4096:8"), (":16:8", ":16:8")])
def test_cublas_is_configured_before_torch_is_imported(given, expected, monkeypatch):
    monkeypatch.delenv("CUBLAS_WORKSPACE_CONFIG", raising=False)
    environment = os.environ | ({"CUBLAS_WORKSPACE_CONFIG": given} if given else {})
    code = "import os, sys, zoo; print(os.environ['CUBLAS_WORKSPACE_CONFIG'], 'torch' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=environment)
    assert done.stdout == f"{expected} False\n", done.stderr
