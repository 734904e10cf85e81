"""Sets up a checkout on a machine that has only Python: a `.venv` beside this file, with trajviz in it."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extra: str = "") -> Path:
    """Bring `.venv` up to date with `pyproject.toml` and one of its extras. Returns its Python."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("trajviz needs Python 3.11 or later.")
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / f"installed-{extra or 'app'}"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return PYTHON
    print(f"Installing trajviz and its libraries into {ENVIRONMENT}. This is done once.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, symlinks=os.name != "nt")
    # A pip outside can fill an environment that has none; Debian's Python may lack ensurepip.
    if _runs(PYTHON, "-m", "pip", "--version") or _runs(PYTHON, "-m", "ensurepip"):
        pip = [str(PYTHON), "-m", "pip"]
    elif _runs(sys.executable, "-m", "pip", "--version"):
        pip = [sys.executable, "-m", "pip", "--python", str(PYTHON)]
    else:
        sys.exit("This Python has no pip. On Debian or Ubuntu: sudo apt-get install python3-venv")
    target = f".[{extra}]" if extra else "."
    if subprocess.call([*pip, "install", "--quiet", "--editable", target], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The libraries could not be installed; pip's message is above.")
    _link_by_relative_paths()
    for done in {stamp, ENVIRONMENT / "installed-app"}:
        done.write_text(wanted)
    return PYTHON


def run(extra: str, *arguments: str) -> int:
    """Run the environment's Python with these arguments."""
    try:
        return subprocess.call([str(install(extra)), *arguments])
    except KeyboardInterrupt:
        return 130


def _link_by_relative_paths() -> None:
    """On Windows, Python 3.11 reads pip's UTF-8 link to the checkout in a code page, and misses `Zoë`."""
    for link in ENVIRONMENT.glob("Lib/site-packages/*trajviz.pth"):
        folders = link.read_text("utf-8").splitlines()
        link.write_text(
            "\n".join(os.path.relpath(link.parent / each, link.parent) for each in folders), "utf-8"
        )


def _runs(*command: str | Path) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0
