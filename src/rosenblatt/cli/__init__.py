"""The command line.

A command imports what it needs inside its function, so that `--help` loads nothing but click.
"""

from rosenblatt.cli.process import main

__all__ = ["main"]
