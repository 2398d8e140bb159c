"""Fixed shapes for ragged data, so that a program compiles once."""


def round_up(size: int, multiple: int) -> int:
    """The least multiple of `multiple` that is at least `size`."""
    return -(-size // multiple) * multiple


def even_chunk(size: int, most: int) -> int:
    """The chunk length, at most `most`, that covers `size` rows with the least padding."""
    chunks = max(1, -(-size // most))
    return max(1, -(-size // chunks))
