"""A copy of unsaved work on disk, which the next start finds if this one never closed properly."""

import uuid
from pathlib import Path

from PySide6.QtCore import QLockFile

from trajviz.workspace import SUFFIX, home


def _lock_of(copy: Path) -> QLockFile:
    lock = QLockFile(str(copy.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # stale only once its process is gone, however old
    return lock


class Recovery:
    def __init__(self) -> None:
        self.folder = home() / "recovery"
        self._copy = self.folder / f"{uuid.uuid4().hex}{SUFFIX}"
        self._lock = _lock_of(self._copy)

    def claim(self) -> Path:
        """The path of this window's copy, marked as in use."""
        if not self._lock.isLocked():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.tryLock(0)
        return self._copy

    def orphans(self) -> list[Path]:
        """The copies whose windows are gone, newest first."""
        copies = [copy for copy in self.folder.glob(f"*{SUFFIX}") if _lock_of(copy).tryLock(0)]
        return sorted(copies, key=lambda copy: -copy.stat().st_mtime)

    def adopt(self, orphan: Path) -> None:
        orphan.replace(self.claim())

    def forget(self) -> None:
        self._copy.unlink(missing_ok=True)

    def close(self) -> None:
        self.forget()
        self._lock.unlock()
