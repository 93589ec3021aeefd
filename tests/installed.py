"""Installing a package into a folder of its own, and running Python with it."""

import os
import subprocess
import sys


def install(source, site):
    options = "--no-index", "--no-deps", "--no-build-isolation", "--target", site
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *options, source], check=True, capture_output=True
    )


def run_with(site, script, folder):
    environment = os.environ | {"PYTHONPATH": str(site)}
    command = [sys.executable, "-c", script]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
