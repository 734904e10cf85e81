"""The errors that the engine raises on purpose."""


class InputError(ValueError):
    """Bad input, with a message that a user can act on."""


class UnsuitableData(InputError):
    """Valid data that a method cannot work on. `sample` names a built-in sample that suits it."""

    def __init__(self, message: str, sample: str = "") -> None:
        super().__init__(message)
        self.sample = sample


class Cancelled(Exception):
    """The work was stopped through its `Progress`."""
