"""Writing a file so that a failure leaves the old one as it was."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trajviz_engine.core.errors import InputError


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path with the same name; if the block ends well, that file becomes `path`."""
    target = Path(path).resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=".trajviz-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            yield draft
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
