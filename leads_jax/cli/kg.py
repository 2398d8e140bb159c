"""`leads-jax kg`."""

import argparse


def add_commands(commands: "argparse._SubParsersAction") -> None:
    commands.add_parser("kg")
