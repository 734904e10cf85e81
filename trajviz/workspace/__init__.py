"""Taking work away and getting it back: workspace files, crash recovery and scripts."""

import os
from pathlib import Path

import platformdirs

SUFFIX = ".trajviz"


def home() -> Path:
    """Where trajviz keeps a user's own files: `TRAJVIZ_HOME`, or the platform's place for them."""
    return Path(os.environ.get("TRAJVIZ_HOME") or platformdirs.user_data_path("trajviz"))
