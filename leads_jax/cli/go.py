"""`leads-jax go`."""

import argparse


def add_commands(commands: "argparse._SubParsersAction") -> None:
    commands.add_parser("go")
