"""Qt aborts the process if a system library or the display is missing, so look first."""

import ctypes
import os
import shutil
import subprocess
import sys

from trajviz_engine.core.errors import InputError

# Library → its Debian package.
_ALWAYS = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_XCB = {"cursor": 0, "icccm": 4, "image": 0, "keysyms": 1, "randr": 0, "render-util": 0, "shape": 0, "xkb": 1}
_FOR_X11 = {
    **{f"libxcb-{name}.so.{version}": f"libxcb-{name}{version}" for name, version in _XCB.items()},
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _platform() -> str:
    return os.environ.get("QT_QPA_PLATFORM") or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")


def missing() -> dict[str, str]:
    needed = _ALWAYS | (_FOR_X11 if _platform() == "xcb" else {}) if sys.platform == "linux" else {}
    return {library: package for library, package in needed.items() if not _loads(library)}


def require() -> None:
    """Raise `InputError`, with the remedy, if Qt could not start."""
    if lacking := missing():
        if shutil.which("dnf"):
            command = "sudo dnf install " + " ".join(f"'{library}()(64bit)'" for library in lacking)
        else:
            command = "sudo apt-get install " + " ".join(lacking.values())
        raise InputError(f"Qt needs {', '.join(lacking)}. Install what is missing with:\n  {command}")
    if sys.platform == "linux" and _platform() == "xcb" and not _display_answers():
        raise InputError(
            "There is no display to open the window on (see DISPLAY). "
            "`trajviz render` and the other commands need none."
        )


def _display_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open: an X server resets when its last client leaves, and would then refuse Qt.
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))


if __name__ == "__main__":
    # The test command runs this. As root, as in a container, it installs the libraries itself.
    if (packages := missing().values()) and os.geteuid() == 0 and shutil.which("apt-get"):
        subprocess.run(["apt-get", "update", "-qq"])
        subprocess.run(["apt-get", "install", "-qqy", "--no-install-recommends", *packages])
    try:
        require()
    except InputError as error:
        sys.exit(str(error))
