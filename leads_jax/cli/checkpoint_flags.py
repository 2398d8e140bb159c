"""The flags that let a command's training resume."""

import argparse

from leads_jax.hooks import Saver


def add_checkpoint(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--checkpoint", metavar="FILE", help="save the run here, and resume from it")
    add("--checkpoint-every", type=float, default=60, metavar="SECONDS", help="default: 60")


def given_checkpoint(args: argparse.Namespace) -> Saver | None:
    if not args.checkpoint:
        return None
    from leads_jax.workflows.checkpoint import Checkpoint

    return Checkpoint(args.checkpoint, args.checkpoint_every)
