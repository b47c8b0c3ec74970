"""The one exception that users are meant to read."""


class NoisyNerError(ValueError):
    """A fault in the user's input or set-up. The message gives the cause and the remedy."""
