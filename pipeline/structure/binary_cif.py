"""Converting BinaryCIF to mmCIF text. The format is specified at https://github.com/molstar/BinaryCIF."""

from itertools import count, pairwise
from typing import Any

import msgpack
import numpy as np
from gemmi import cif

from pipeline.errors import InputError, LimitError

# A few bytes of run-length encoding can describe gigabytes. Archive files expand by a factor of about 10.
_MAX_EXPANSION_FACTOR = 100
_MIN_TEXT_LIMIT_BYTES = 4 << 20
_MAX_ENCODING_COUNT = 8
_MAX_CONTAINER_COUNT = 200_000  # a column takes about 10, and an entry has under 2,000 columns
_MAX_ARRAY_LENGTH = 1000  # of categories, or of columns
_DTYPES = {1: "<i1", 2: "<i2", 3: "<i4", 4: "<u1", 5: "<u2", 6: "<u4", 32: "<f4", 33: "<f8"}
_NULL_BY_MASK_VALUE = {1: ".", 2: "?"}

type Message = dict[str, Any]


def convert_to_mmcif(data: bytes, max_text_bytes: int, max_atom_count: int) -> bytes:
    """Return the data blocks in `data` as ASCII text, each with its atom categories last."""
    text_limit = min(max_text_bytes, max(_MIN_TEXT_LIMIT_BYTES, _MAX_EXPANSION_FACTOR * len(data)))
    writer = _TextWriter(text_limit, max_atom_count)
    try:
        with np.errstate(all="ignore"):
            for block in _unpack_message(data)["dataBlocks"]:
                writer.write_block(block)
    except (msgpack.UnpackException, ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        raise InputError(f"not a valid BinaryCIF file, or cut short ({type(error).__name__}: {error})") from error
    return "\n".join(writer.lines).encode("ascii", errors="replace")


def _unpack_message(data: bytes) -> Message:
    container_counter = count(1)

    def count_container[T](container: T) -> T:
        if next(container_counter) > _MAX_CONTAINER_COUNT:
            raise LimitError(f"more than the limit of {_MAX_CONTAINER_COUNT:,} BinaryCIF maps and arrays")
        return container

    return msgpack.unpackb(
        data, object_hook=count_container, list_hook=count_container, max_array_len=_MAX_ARRAY_LENGTH
    )


class _TextWriter:
    """Collects lines of mmCIF, and checks each column's size before it allocates the text."""

    def __init__(self, text_limit: int, max_atom_count: int) -> None:
        self.lines: list[str] = []
        self._text_limit = self._remaining_bytes = text_limit
        self._max_atom_count = max_atom_count

    def write_block(self, block: Message) -> None:
        self.lines.append("data_" + ("_".join((block.get("header") or "").split()) or "structure"))
        for category in sorted(block["categories"], key=lambda category: "atom_site" in category["name"]):
            name, row_count = "_" + category["name"].removeprefix("_"), int(category["rowCount"])
            if name == "_atom_site" and row_count > self._max_atom_count:
                raise LimitError(f"more than the limit of {self._max_atom_count:,} atoms")
            if row_count <= 0 or not category["columns"] or name == "_atom_site_anisotrop":
                continue
            self._reserve_bytes(len(name) * len(category["columns"]))
            tags = [f"{name}.{column['name']}" for column in category["columns"]]
            columns = [self._format_column(column, row_count) for column in category["columns"]]
            if row_count == 1:
                self.lines += ["#", *(f"{tag} {column[0]}" for tag, column in zip(tags, columns, strict=True))]
            else:
                self.lines += ["#", "loop_", *tags, *map(" ".join, zip(*columns, strict=True))]
        self.lines.append("#\n")

    def _reserve_bytes(self, byte_count: int) -> None:
        self._remaining_bytes -= byte_count
        if self._remaining_bytes < 0:
            raise LimitError(f"the BinaryCIF data expands to more than the limit of {self._text_limit >> 20} MiB")

    def _format_column(self, column: Message, row_count: int) -> list[str]:
        self._reserve_bytes(2 * row_count)
        data, (first, *_) = column["data"]["data"], column["data"]["encoding"]
        if first["kind"] == "StringArray":
            offsets = _decode(first["offsets"], first["offsetEncoding"], row_count + len(first["stringData"]) + 2)
            if (np.diff(offsets.astype(np.int64), prepend=0) < 0).any():
                raise ValueError(f"the string offsets of column {column['name']} do not ascend")
            self._reserve_bytes(len(offsets))
            strings = [first["stringData"][start:stop] for start, stop in pairwise(offsets)]
            texts = [*map(_quote_string, strings), "?"]  # index -1 is a masked value
            indices = _decode(data, first["dataEncoding"], row_count)
        else:
            values, indices = np.unique(_decode(data, column["data"]["encoding"], row_count), return_inverse=True)
            texts = values.astype(str).tolist()
        if len(indices) != row_count:
            raise ValueError(f"column {column['name']} has {len(indices)} values for {row_count} rows")
        self._reserve_bytes(int(np.array([len(text) - 1 for text in texts])[indices].sum()))
        cells = np.array(texts, object)[indices]
        if mask := column.get("mask"):
            mask_values = _decode(mask["data"], mask["encoding"], row_count)
            for mask_value, null in _NULL_BY_MASK_VALUE.items():
                cells[mask_values == mask_value] = null
        return cells.tolist()


def _quote_string(text: str) -> str:
    if text in ("", ".", "?"):  # some writers store null values as strings, without a mask
        return text or "?"
    quoted = cif.quote(text.replace("\n;", "\n ;"))
    return f"\n{quoted}\n" if quoted.startswith(";") else quoted


def _decode(data: bytes, encodings: list[Message], row_count: int) -> np.ndarray:
    """Undo `encodings` from last to first. No step may expand to much more than `row_count` values."""
    *transforms, byte_array = encodings
    if byte_array["kind"] != "ByteArray" or len(encodings) > _MAX_ENCODING_COUNT:
        raise ValueError(f"expected at most {_MAX_ENCODING_COUNT} encodings that end with ByteArray")
    values = np.frombuffer(data, _DTYPES[byte_array["type"]])
    for encoding in reversed(transforms):
        match encoding["kind"]:
            case "FixedPoint":
                values = values / float(encoding["factor"])
            case "IntervalQuantization":
                minimum, maximum = float(encoding["min"]), float(encoding["max"])
                values = minimum + values * ((maximum - minimum) / (int(encoding["numSteps"]) - 1))
            case "Delta":
                values = values.cumsum(dtype=np.int64) + int(encoding["origin"])
            case "RunLength":
                counts = values[1::2].astype(np.int64)
                if not np.abs(counts.astype(float)).sum() <= 2 * row_count:
                    raise ValueError(f"run lengths exceed the column's {row_count} rows")
                values = np.repeat(values[::2], counts)
            case "IntegerPacking":  # a value at a limit of the type is added to the next
                limits = np.iinfo(values.dtype)
                is_last = (values != limits.max) & ((values != limits.min) | (limits.min == 0))
                values = np.diff(values.cumsum(dtype=np.int64)[is_last], prepend=0)
            case kind:
                raise ValueError(f"unknown encoding {kind!r}")
    return values
