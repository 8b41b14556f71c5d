"""The commands that need no window. Each imports its libraries when it runs, so that `--help` is quick."""

from scenetune.cli.program import build_program, run_program

__all__ = ["build_program", "run_program"]
