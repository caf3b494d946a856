"""Pickles that carry a checksum of all that they hold."""

import pickle
import zlib
from typing import Any

#: Raised when an earlier release could not read a pickle rightly.
_FORMAT = 2


def sealed(owner: type, state: dict[str, Any]) -> tuple[Any, ...]:
    """The value for ``__reduce__``. ``state`` is plain data, for ``owner._restore``."""
    contents = pickle.dumps((_FORMAT, state), protocol=5)
    return unseal, (owner, contents, zlib.crc32(contents))


def unseal(owner: Any, contents: bytes, checksum: int) -> Any:
    if zlib.crc32(contents) != checksum:
        raise ValueError("this pickle is damaged: its checksum does not match")
    version, state = pickle.loads(contents)
    if version != _FORMAT:
        raise ValueError(f"this pickle is of format {version}, which needs a later release")
    return owner._restore(state)
