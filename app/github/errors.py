"""The ways in which a call to the forge fails."""


class ForgeUnavailableError(Exception):
    """Worth trying again later. A write that fails this way may still have taken effect."""

    def __init__(self, message: str, wait_seconds: float = 0) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


class ForgeRefusedError(Exception):
    """The forge understood the call and said no."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status} {message}")
        self.status = status

    @property
    def missing(self) -> bool:
        return self.status in (404, 410)
