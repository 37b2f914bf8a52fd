"""Counts, as they stand in a sentence."""


def counted(count: int, noun: str) -> str:
    """Such as "1 case" and "2 cases"."""
    return f"{count} {noun}{'s' * (count != 1)}"
