"""How the engine compiles with numba: cached kernels, inlined helpers and rule objects."""

import hashlib
import inspect
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba import extending, types
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])
Rule = TypeVar("Rule", bound=type)

_ENGINE = Path(__file__).parent.parent
_OPTIONS = {"nogil": True, "error_model": "numpy"}
_INLINED = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_COMPILES = re.compile(rb"^(@kernel|@inlined|@rule|from numba)", re.MULTILINE)
_IMPORTS = re.compile(rb"^from trajviz_engine\.(\w+)", re.MULTILINE)
_rule_methods: set[str] = set()


@cache
def _source_digest(package: str) -> str:
    """Hash the compiled code of a package and of those it imports.

    Numba notices edits to a kernel's own file only, and would keep the old code of a callee.
    """
    digest = hashlib.sha256(f"{numba.__version__} {np.__version__}".encode())
    for path in sorted((_ENGINE / package).rglob("*.py")):
        source = path.read_bytes()
        if _COMPILES.search(source):
            digest.update(source)
            for imported in sorted({name.decode() for name in _IMPORTS.findall(source)} - {package}):
                digest.update(_source_digest(imported).encode())
    return digest.hexdigest()[:16]


def cache_folder(package: str = "") -> Path:
    """Where a package's compiled code is kept. With no package, a folder that any such change renames."""
    root = os.environ.get("TRAJVIZ_KERNEL_CACHE") or platformdirs.user_cache_path("trajviz") / "kernels"
    return Path(root, f"{package or 'all'}-{_source_digest(package)}")


class _FilePerSignature(IndexDataCacheFile):  # type: ignore[misc]
    """Names cache files by signature. Numba numbers them, and two processes can then swap their code."""

    def _name(self, key: Any) -> str:
        return f"{self._index_name}.{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}"

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._name(key), data)

    def load(self, key: Any) -> Any:
        return self._load_data(self._name(key)) if Path(self._data_path(self._name(key))).exists() else None


class _LoadsWithoutCompiler(FunctionCache):  # type: ignore[misc]
    """Numba sets up its whole compiler before it looks in the cache, where compiled code needs only the runtime."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: Function) -> Function:
    """Compile an engine function on first use, release the GIL in it, and keep it on disk."""
    previous = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder(function.__module__.split(".")[1]))
    try:
        compiled = numba.njit(cache=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = previous
    if not numba.config.DISABLE_JIT:
        compiled._cache.__class__ = _LoadsWithoutCompiler
        compiled._cache._cache_file.__class__ = _FilePerSignature
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compile a small helper into the kernels that call it. Python code must not call it."""
    return cast(Function, numba.njit(**_INLINED)(function))


def rule(cls: Rule) -> Rule:
    """Make the methods of a NamedTuple callable in kernels.

    A kernel that takes a rule is compiled once for each rule class, with the methods inlined, and
    still hits the disk cache; one that takes a function does not. Class names must be unique,
    and methods of the same name must take the same arguments. Numba mistakes an empty tuple for no
    receiver, so a rule with nothing to hold has a `placeholder` field.
    """
    for name, member in vars(cls).items():
        if name[0] != "_" and name not in _rule_methods and callable(member):
            _rule_methods.add(name)
            _expose(name, member)
    return cls


def _expose(name: str, example: Callable[..., Any]) -> None:
    def choose(self: Any, *arguments: Any) -> Any:
        return getattr(self.instance_class, name, None)

    choose.__signature__ = inspect.signature(example)  # type: ignore[attr-defined]
    extending.overload_method(types.BaseNamedTuple, name, strict=False, jit_options=_INLINED)(choose)


def frozen(array: NDArray[Any], dtype: Any = np.float64) -> NDArray[Any]:
    """A contiguous read-only view. Numba compiles anew for each array flavour, so kernels get this one."""
    view = np.ascontiguousarray(array, dtype).view()
    view.setflags(write=False)
    return view
