"""Amounts in words, for the API's messages, the console and the commands."""

_UNITS = ((86400, "d"), (3600, "h"), (60, "min"))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    """In the largest unit that it fills."""
    size, unit = next((one for one in _UNITS if seconds >= one[0]), (1, "s"))
    return f"{seconds // size:.0f} {unit}"
