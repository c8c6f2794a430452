"""The one exception that bad input raises."""


class InputError(ValueError):
    """Input that cannot be used. The message is one line that names the cause.

    `field` names the argument at fault, where there is one, so that a widget can show the message beside it.
    """

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


def unreadable(path: object, error: OSError) -> InputError:
    return InputError(f"cannot read {path}: {error.strerror or error}")
