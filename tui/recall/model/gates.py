"""The two gates at which secrets are masked.

Text that is kept passes `incoming`: in store/writing.py and its few siblings, and when a
conversation is taken in. Only the paths of files stay as they are, since they must open.

Whatever leaves passes `outgoing`, since any program may write to the store. Each exit calls it: the
console, the MCP server, the hook, the clipboard, prompts, generated files and the screen's drawing.
Other code masks only what it is about to cut, split, escape or compare.
"""

from collections.abc import Iterable
from typing import Any, TypeVar, cast

from recall.model.secrets import Masked, mask
from recall.model.text import storable

T = TypeVar("T")

_OWN_TEXT = ("topic", "summary", "details")
STAND_IN_UID = "masked-"


def incoming(text: str) -> Masked:
    return mask(storable(text))


def safe_uid(uid: str) -> str:
    """Replace a uid that holds a secret by its hash. A marker would make two entries one."""
    if (len(uid) == 32 and uid.isalnum() and uid.islower()) or not mask(uid).kinds:
        return uid
    import hashlib  # 3 ms that the hook need not pay

    return STAND_IN_UID + hashlib.sha256(storable(uid).encode()).hexdigest()[:32]


class AsStored(str):
    """The one way past the gate: an entry's own text, where a person asks to see the entry."""

    __slots__ = ()


def own_text_as_stored(entry: dict[str, Any]) -> dict[str, Any]:
    """Let the own text and the tags of an entry's JSON pass the gate."""
    own = {key: AsStored(entry[key]) for key in _OWN_TEXT if entry.get(key)}
    return entry | own | {"tags": list(map(AsStored, entry["tags"]))}


def outgoing(value: T) -> T:
    """Mask a text, or each key and text of a JSON value by itself, so that it stays valid."""
    if not isinstance(value, str):
        found: dict[object, object] = {}
        _gather([value], found)
        texts = (text for text in found if isinstance(text, str))
        # One pass over the distinct texts shows that, as nearly always, there is nothing to mask.
        # A uid by itself is no secret, but would have every kind of token looked for.
        others = (text for text in texts if len(text) != 32 or text.strip("0123456789abcdef"))
        if not mask("\n\n".join(others)).kinds:
            return value
    return cast(T, _masked(value))


def _gather(values: Iterable[object], found: dict[object, object]) -> None:
    """Make each text, and each key, a key of `found`."""
    for value in filter(None, values):
        if isinstance(value, str):
            if not isinstance(value, AsStored):
                found[value] = None
        elif isinstance(value, dict):
            found.update(value)
            _gather(value.values(), found)
        elif isinstance(value, (list, tuple)):
            _gather(value, found)


def _masked(value: object) -> object:
    if isinstance(value, str):
        return value if isinstance(value, AsStored) else mask(value).text
    if isinstance(value, (list, tuple)):
        return list(map(_masked, value))
    if not isinstance(value, dict):
        return value
    masked: dict[object, object] = {}
    for key, item in value.items():
        shown = _masked(key)
        while shown in masked:  # two secrets of one kind
            shown = f"{shown}'"
        masked[shown] = _masked(item)
    return masked
