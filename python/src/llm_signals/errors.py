class SignalsError(Exception):
    """Its message says what to do."""


class ApiError(SignalsError):
    """`status` is 0 when the server was not reached."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class ToolError(Exception):
    """The tool failed in production, or nothing answers this call. `result` is what the model was told, if known."""

    def __init__(self, message: str, result: object = None) -> None:
        super().__init__(message)
        self.result = result
