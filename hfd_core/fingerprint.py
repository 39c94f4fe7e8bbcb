"""A digest of values together with the code that they run.

Our own functions and classes, and those of a notebook, count by their bytecode and by everything
that it refers to, however deep. An installed library counts by its version. Comments, docstrings
and code that is never referred to do not count, so editing a plot costs no results.
"""

import copyreg
import dis
import hashlib
import importlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, cached_property, lru_cache
from importlib import metadata
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any
from uuid import uuid4

import numpy as np

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


def fingerprint(*values: Any) -> str:
    """A hexadecimal digest that is the same in every process for the same values and code."""
    digest = hashlib.sha256()
    for part in _parts(values, {}):
        digest.update(part.encode() + b"\0" if isinstance(part, str) else part)
    return digest.hexdigest()


def _parts(value: Any, seen: dict[int, Any]) -> Iterator[Any]:
    """Text and bytes that describe a value. ``seen`` ends cycles."""
    if value is None or isinstance(value, bool | int | float | complex | str | bytes):
        yield repr(value)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}"
        if value.dtype.hasobject:
            yield from _parts(value.tolist(), seen)
        else:
            yield np.ascontiguousarray(value).ravel().view(np.uint8)
    elif type(value) in (list, tuple, dict):
        yield f"{type(value).__name__}{len(value)}"
        for item in value.items() if isinstance(value, dict) else value:
            yield from _parts(item, seen)
    elif isinstance(value, set | frozenset):
        yield str(sorted(map(fingerprint, value)))
    elif id(value) in seen:
        yield f"again {list(seen).index(id(value))}"
    elif isinstance(value, type | FunctionType):
        seen[id(value)] = value
        yield from _parts(_definition(value), seen)
    else:
        # Only while inside it: whether equal objects are shared must not change the digest.
        seen[id(value)] = value
        yield from _parts(_contents(value), seen)
        del seen[id(value)]


def _contents(value: Any) -> Any:
    """Simpler values that stand for an object."""
    if isinstance(value, CodeType):
        return _instructions(value)
    if isinstance(value, ModuleType):
        return value.__name__, _library_version(value.__name__)
    if isinstance(value, property):
        return value.fget
    if isinstance(value, cached_property):
        return value.func
    if isinstance(value, ContextVar):
        return value.name
    if hasattr(value, "__wrapped__"):  # numba's functions, static methods, cached functions
        return value.__wrapped__
    if isinstance(value, BuiltinFunctionType) and isinstance(value.__self__, ModuleType):
        return value.__qualname__
    try:
        reduce = copyreg.dispatch_table.get(type(value))
        recipe = reduce(value) if reduce else value.__reduce_ex__(4)
    except TypeError:  # an open file or a generator cannot be described, so it matches nothing
        return uuid4().hex
    if isinstance(recipe, str):
        return recipe
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]


def _definition(value: Any) -> Any:
    """Simpler values that stand for a function or a class."""
    version = _library_version(value.__module__)
    if isinstance(value, type):
        if version is not None:
            return value.__module__, value.__qualname__, version
        members = {
            name: member
            for name, member in vars(value).copy().items()  # another thread may add to it
            if not name.startswith(("__", "_abc_")) or isinstance(member, FunctionType)
        }
        return value.__name__, value.__bases__, members
    closure = [cell.cell_contents for cell in value.__closure__ or ()]
    if version is not None:
        return value.__module__, value.__qualname__, version, closure
    code = value.__code__
    return code, value.__defaults__, value.__kwdefaults__, closure, _referred_to(value)


@lru_cache(maxsize=10_000)  # every fit would take the same code apart again
def _instructions(code: CodeType) -> list[tuple[str, Any]]:
    # Values rather than indices: a docstring shifts the index of every constant.
    return [(step.opname, step.argval) for step in dis.get_instructions(code)]


def _all_instructions(code: CodeType) -> Iterator[tuple[str, Any]]:
    for operation, argument in _instructions(code):
        yield operation, argument
        if isinstance(argument, CodeType):
            yield from _all_instructions(argument)


def _referred_to(function: FunctionType) -> list[Any]:
    """The globals that a function reads, what it imports, and what it takes from our modules."""
    steps = list(_all_instructions(function.__code__))
    found = []
    for operation, name in steps:
        if operation == "LOAD_GLOBAL" and name in function.__globals__:
            found.append(function.__globals__[name])
        elif operation == "IMPORT_NAME":
            # A library is not imported for this: Keras would take seconds.
            installed = not name.startswith(__package__) and _installed_version(name)
            with suppress(ImportError, ValueError):  # an optional import, or a relative one
                found.append(installed or importlib.import_module(name))
    taken = [name for op, name in steps if op in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")]
    opened = set()
    for value in found:  # grows as it goes, which reaches package.module.function
        if isinstance(value, ModuleType) and value not in opened:
            opened.add(value)
            if _library_version(value.__name__) is None:
                found += [vars(value)[name] for name in taken if name in vars(value)]
    return found


@cache
def _installed_version(module: str) -> str:
    try:
        return metadata.version(module.partition(".")[0])
    except (metadata.PackageNotFoundError, ValueError):
        return ""


def _library_version(module: str | None) -> str | None:
    """The version of the library that holds a module, or None for our code and the user's."""
    package = (module or "__main__").partition(".")[0]
    if package in sys.stdlib_module_names:
        return sys.version
    loaded = sys.modules.get(package)
    file = getattr(loaded, "__file__", None) or ""
    if package in (__package__, "__main__") or _LIBRARY_FOLDERS.isdisjoint(Path(file).parts):
        return None
    return str(getattr(loaded, "__version__", None) or _installed_version(package))
