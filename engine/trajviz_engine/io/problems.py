"""Why a file cannot be read as it stands."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from trajviz_engine.core.errors import InputError
from trajviz_engine.core.text import shortened


class AmbiguousInput(InputError):
    """The file can be read in several ways. Setting `option` to one of `choices` settles it."""

    def __init__(self, question: str, option: str = "", choices: Iterable[str] = ()) -> None:
        self.question, self.option, self.choices = question, option, tuple(choices)
        listed = ", ".join(map(quoted, self.choices[:12])) + (", …" if len(self.choices) > 12 else "")
        super().__init__(f"{question} Set {spelled(option)} to one of {listed}." if option else question)


class NoTrajectories(InputError):
    """A sound file that holds something else. In a folder, such a file is passed over."""


class Companion(NoTrajectories):
    """A file that is read along with another, and not by itself."""


class NoCoordinates(AmbiguousInput, NoTrajectories):
    """A table in which no column looks like a coordinate."""


def spelled(option: str) -> str:
    """An option as Python and the command line name it."""
    return f"{option} (--{option.replace('_', '-')})"


def quoted(value: object) -> str:
    """A value from a file, short enough for a message."""
    text = str(value)
    return repr(shortened(text, 60))


@contextmanager
def parsing(kind: str, *failures: type[BaseException]) -> Iterator[None]:
    """Turn a library's complaint about a file into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except failures as error:
        detail = (str(error).strip() or type(error).__name__).splitlines()[0][:200].rstrip(".")
        raise InputError(f"It is cut off, damaged or not {kind} ({detail}).") from None
