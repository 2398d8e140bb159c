"""The faults that a caller can mend. The commands print each as one line."""


class LeadsError(Exception):
    """Base of every error that this package raises on purpose."""


class InputError(LeadsError, ValueError):
    """A file, an array or a setting cannot be used."""


class DivergedError(LeadsError, FloatingPointError):
    """Training left the finite numbers, or ended far above where it began."""


def require(condition: object, message: str) -> None:
    """Raise `InputError(message)` unless `condition` holds."""
    if not condition:
        raise InputError(message)
