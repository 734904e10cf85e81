"""The data files that ship with trajviz."""

from pathlib import Path

_PACKAGES = Path(__file__).resolve().parents[2]


def resource(*parts: str) -> Path:
    """A path under `resources/`, which a wheel installs as `trajviz/_resources`."""
    installed = _PACKAGES / "trajviz" / "_resources"
    return (installed if installed.is_dir() else _PACKAGES.parent / "resources").joinpath(*parts)
