"""Paths as people write them, and atomic writes."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path, *, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Replace a file atomically, through a symlink if it is one, keeping its permissions."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.tmp")
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    try:
        with os.fdopen(os.open(draft, flags, mode), "wb") as file:
            if target.exists():
                _copy_access(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _copy_access(old: Path, new: Path) -> None:
    """Give a file another's group, access list and permissions, as far as the system allows."""
    status = old.stat()
    with suppress(AttributeError, OSError):
        os.chown(new, -1, status.st_gid)
    with suppress(AttributeError, OSError):
        for name in os.listxattr(old):
            with suppress(OSError):
                os.setxattr(new, name, os.getxattr(old, name))
    new.chmod(status.st_mode & 0o7777)


def write_atomically(path: Path, content: str | bytes, *, mode: int = 0o666) -> None:
    with replacing(path, mode=mode) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def folder_from(variable: str, default: Path) -> Path:
    """Return the folder that an environment variable names, or the default."""
    return expanded(os.environ.get(variable) or str(default))


def expanded(text: str | Path, start: Path = Path()) -> Path:
    """Make a path absolute: `~` is the home folder, and a relative path starts at `start`."""
    return (start / os.path.expanduser(text)).absolute()  # noqa: PTH111 (Path's raises on ~nobody)


def short_path(path: Path) -> str:
    """Write a path with `~` for the home folder."""
    with suppress(ValueError, RuntimeError):
        return str("~" / path.relative_to(Path.home()))
    return str(path)


def default_backup_path(path: Path, label: str = "") -> Path:
    """Pick an unused, dated name beside a file."""
    stem = f"{path.name}.{label}{time.strftime('%Y%m%d-%H%M%S')}"
    names = (f"{stem}-{number}.bak" if number > 1 else f"{stem}.bak" for number in range(1, 10**6))
    return next(backup for name in names if not (backup := path.with_name(name)).exists())
