"""`python -m zoo.cli` is the `zoo` command."""

from zoo.cli.main import program

if __name__ == "__main__":
    raise SystemExit(program())
