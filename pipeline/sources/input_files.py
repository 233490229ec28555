"""The structure files that every type of input yields, and the options for reading them."""

from dataclasses import dataclass
from datetime import datetime

from pipeline.io.files import File, StreamFile, get_file_size

_READER_VERSION = 2  # increment it when a file may give other chains than before, so that files are read again


@dataclass(frozen=True)
class ReadOptions:
    """The options for reading an input's files."""

    is_official: bool = False  # they come from the wwPDB or AlphaFold DB
    is_predicted: bool | None = None  # if None, it is inferred from the contents
    as_model: bool = False  # name each after its file, whatever entry its header names

    def __str__(self) -> str:
        """Return the text that is stored with an input. If it changes, every file is read again."""
        return f"{_READER_VERSION} official={self.is_official} predicted={self.is_predicted} model={self.as_model}"

    @classmethod
    def parse(cls, text: str) -> ReadOptions:
        """Return the options in the `str` of a ReadOptions of any reader version.

        >>> ReadOptions.parse("1 official=False predicted=None model=True")
        ReadOptions(is_official=False, is_predicted=None, as_model=True)
        """
        is_predicted = None if "predicted=None" in text else "predicted=True" in text
        return cls("official=True" in text, is_predicted, "model=True" in text)


@dataclass(frozen=True)
class InputFile:
    """A structure file that is to be read."""

    location: str  # its real path, its archive's path and its name there, or its URL
    file: File
    fingerprint: str | None  # changes whenever the contents do
    revised_at: datetime | None = None  # for the wwPDB's own files
    entry_id: str | None = None  # the entry that it must contain

    @property
    def buffered_bytes(self) -> int:
        return get_file_size(self.file) if isinstance(self.file, StreamFile) else 0
