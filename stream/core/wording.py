"""Text for messages to the user."""


def count_of(count: int, noun: str) -> str:
    """As in "1 file" and "2 files"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """A file's name need not be valid UTF-8, but a message must be."""
    return text.encode(errors="replace").decode()
