"""The errors that are reported to users, each as a one-line message."""


class ChopboardError(Exception):
    """A failure whose message names the cause."""


class InputError(ChopboardError):
    """A file or a chain cannot be used. The caller adds its name to the message, and continues with the others."""


class LimitError(InputError):
    """The input exceeds a documented limit."""


class NoProteinError(InputError):
    """The file is valid, but contains no protein."""


class UnsuitableChainError(InputError):
    """The chain is valid, but a method cannot compute a result for it."""


class NotFoundError(ChopboardError):
    """No stored object has the requested identifier."""


class ConflictError(ChopboardError):
    """The state that an update was based on has been modified concurrently."""


class BusyError(ChopboardError):
    """A resource is temporarily exhausted, so the same request may succeed later."""


class UnavailableError(ChopboardError):
    """A feature is disabled until the operator configures it."""


def describe_error(error: BaseException) -> str:
    """Return a one-line description of `error`, with its type if it is unexpected."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    if isinstance(error, MemoryError):
        return "it ran out of memory"
    text = " ".join(str(error).split())
    return text if isinstance(error, ChopboardError) else f"unexpected {type(error).__name__}: {text}"


def sanitise_text(text: object) -> str:
    """Return `text` with non-printable characters, such as line feeds and terminal escapes, replaced by spaces."""
    return "".join(character if character.isprintable() else " " for character in str(text))
