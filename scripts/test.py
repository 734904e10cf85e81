"""Runs the tests with Qt offscreen, and first installs what they need. Arguments go to pytest."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

if __name__ == "__main__":
    sys.path.insert(0, str(ROOT))
    import bootstrap

    os.chdir(ROOT)
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    status = bootstrap.run("dev", "-m", "trajviz.system_libraries")
    # Whole files to a worker: neighbouring tests would compile the same kernels side by side.
    sys.exit(
        status
        or bootstrap.run("dev", "-m", "pytest", "-q", *(sys.argv[1:] or ["-n", "auto", "--dist", "loadfile"]))
    )
