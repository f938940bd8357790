"""Figures and contents in words, the same on a terminal, in a picture and on a page."""


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percentage(value: float) -> str:
    """Only all is 100% and only none is 0%."""
    return f"{value if value in (0, 100) else min(max(value, 0.1), 99.9):.1f}%"


def spell_contents(contents: dict[str, str]) -> str:
    return ", ".join(f"{name} = {text}" for name, text in contents.items())
