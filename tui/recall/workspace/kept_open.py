"""The store for a script, which may keep it open for as long as it likes."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from recall.model.history import Actor
from recall.store.connection import translate_errors
from recall.store.opening import connect, connect_if_there
from recall.system.config import Config
from recall.workspace.core import MERGE_AFTER_SECONDS, Workspace


class KeptOpen:
    """Follows a store that is deleted, moved or replaced, as `Session` does."""

    def __init__(self, path: Path, config: Config, actor: Actor) -> None:
        self._workspace = Workspace(connect(path), config, actor=actor)
        self._lock = threading.RLock()
        self._closed = self._must_reopen = self._will_merge = False
        self._used_at = 0.0

    @contextmanager
    def using(self, *, writes: bool = False) -> Iterator[Workspace]:
        """Do one thing, on the file that is at the store's path now."""
        workspace, db = self._workspace, self._workspace.db
        with self._lock, translate_errors(db.path):
            self._must_reopen |= db.is_replaced() or (writes and db.is_stand_in)
            if self._must_reopen and not self._closed:
                db.close()
                workspace.db = connect(db.path) if writes else connect_if_there(db.path, False)
                self._must_reopen = False
            changes = workspace.db.total_changes
            yield workspace
            self._used_at = time.monotonic()
            if workspace.db.total_changes != changes and not self._will_merge:
                self._will_merge = True
                threading.Thread(target=self._merge_in_a_pause, daemon=True).start()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._workspace.db.close()

    def _merge_in_a_pause(self) -> None:
        while True:
            time.sleep(MERGE_AFTER_SECONDS)
            with self._lock:
                if time.monotonic() - self._used_at >= MERGE_AFTER_SECONDS:
                    self._will_merge = False
                    if not self._closed:
                        self._workspace.db.merge_log()
                    return
