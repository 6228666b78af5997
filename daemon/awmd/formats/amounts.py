"""Amounts in words, for the API's messages, the console and the commands."""

_UNITS = ((86400, "d"), (3600, "h"), (60, "min"))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    """In the largest unit that it fills."""
    size, unit = next((one for one in _UNITS if seconds >= one[0]), (1, "s"))
    return f"{seconds // size:.0f} {unit}"


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    if 0 < share < 0.0001:
        return "under 0.01%"
    if 0.995 <= share < 1:
        return f"{min(share, 0.999):.1%}"
    return f"{100 * share:.2g}%" if share < 0.1 else f"{share:.0%}"


def earned_of(earned: float, needed: int) -> str:
    """What a workflow has earned towards replay."""
    successes = "1 checked success" if needed == 1 else f"{needed} checked successes"
    return f"{'' if earned >= needed else f'{earned:g} of '}the {successes} that it takes"


def saved(tokens: float | None, seconds: float | None) -> str:
    return f"{_saving(tokens, 'token', 'no tokens')} and {_saving(seconds, 'second', 'no time')}"


def _saving(amount: float | None, unit: str, nothing: str) -> str:
    if amount is None:
        return f"an unknown number of {unit}s"
    whole = round(amount)
    return counted(whole, unit) if whole >= 0 else f"{nothing} ({counted(-whole, unit)} more)"
