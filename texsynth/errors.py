"""The one error that a user can cause."""


class InputError(ValueError):
    """A request that cannot be met. Its one line names the input, the cause and the remedy."""
