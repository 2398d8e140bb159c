"""`leads-jax info`."""

import argparse


def add_commands(commands: "argparse._SubParsersAction") -> None:
    commands.add_parser("info")
