"""Users' text, made safe to show."""


def printable(text: object) -> str:
    """One line that cannot move a terminal's cursor: control characters are spelled out."""
    return "".join(c if c.isprintable() or c == "\u200d" else repr(c)[1:-1] for c in str(text))
