"""Errors that a user can act on. Each message names the thing, the cause and the remedy."""


class MaizewatchError(Exception):
    """The root of every error that is shown without a traceback."""


class UnreadableFrameError(MaizewatchError):
    """A file or message that can never be analysed, however often it is tried."""

    def __init__(self, source: str, cause: str) -> None:
        super().__init__(source, cause)
        self.source = source
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


class ServiceUnavailableError(MaizewatchError):
    """The database, the broker or the image store does not answer. Trying later may work."""
