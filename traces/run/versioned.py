"""Small JSON files that state the version of their format."""

from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ...base import InputError
from .files import replace_whole

_LARGEST_FILE_BYTES = 2**22

Content = TypeVar("Content")


def check_format(source: Path, found: object, known: int) -> None:
    if found != known:
        raise InputError(f"{source} has format {found}, and this plsbench reads {known}; upgrade it")


def write_json(path: Path, content: object) -> None:
    replace_whole(path, msgspec.json.format(msgspec.json.encode(content)) + b"\n")


def read_json(path: Path, kind: type[Content], what: str, known: int, fix: str) -> Content:
    """The field `WHAT_format` is checked first, since a newer file need not fit `kind`."""
    header: Any = msgspec.defstruct("Header", [("version", int)], rename={"version": f"{what}_format"})
    try:
        with path.open("rb") as file:
            text = file.read(_LARGEST_FILE_BYTES).decode("utf-8-sig")
        check_format(path, msgspec.json.decode(text, type=header).version, known)
        return msgspec.json.decode(text, type=kind)
    except OSError as error:
        raise InputError(f"cannot read the {what} {path}: {error.strerror}; {fix}") from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or is not a {what} file ({error}); {fix}") from error
