"""The one way that hot loops are compiled. Importing this imports numba, so do it late."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, register_jitable

from hinsearch.support.progress import working

Function = TypeVar("Function", bound=Callable[..., Any])


class _CompileBar(event.Listener):
    """Shows a bar while one of our kernels compiles. numba compiles under one lock, so the events nest."""

    def __init__(self) -> None:
        self._open: list[ExitStack] = []

    def on_start(self, event: Any) -> None:
        self._open.append(ExitStack())
        if event.data["dispatcher"].py_func.__module__.startswith("hinsearch."):
            self._open[-1].enter_context(working("Compiling, once after an install"))

    def on_end(self, event: Any) -> None:
        self._open.pop().close()


event.register("numba:compile", _CompileBar())


class _DiskCache(FunctionCache):
    """numba's own cache looks only at a kernel's file, and fails on one that it cannot read or write."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return super()._index_key(sig, codegen), _fingerprint(self._py_func)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            # The file is damaged, or an earlier version wrote it and it names a class that has gone.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def _fingerprint(function: Any) -> str:
    """A hash of all that is compiled into a kernel: the files of what it calls, and the constants that those read."""
    files = {__file__}
    constants = set()
    seen = set()
    pending = [function]
    while pending:
        value = getattr(last := pending.pop(), "py_func", last)
        if isinstance(value, int | float | str | tuple | np.generic | np.ndarray):
            constants.add(value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode())
        elif isinstance(value, FunctionType | ModuleType | type) and value not in seen:
            seen.add(value)
            module = inspect.getmodule(value)
            if module and module.__name__.partition(".")[0] == function.__module__.partition(".")[0]:
                files.add(inspect.getfile(module))
                names = _names_used(value.__code__) if isinstance(value, FunctionType) else vars(value)
                pending += [vars(module).get(name) for name in names if not name.startswith("__")]
    sources = [Path(file).read_bytes() for file in sorted(files)]
    return hashlib.sha256(b"".join([*sources, *sorted(constants)])).hexdigest()


def _names_used(code: CodeType) -> list[str]:
    inner = [name for each in code.co_consts if isinstance(each, CodeType) for name in _names_used(each)]
    return [*code.co_names, *inner]


def _compiled(function: Function, **options: Any) -> Function:
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # Where numba finds no folder to write to, each process compiles for itself.
    with suppress(RuntimeError):
        dispatcher._cache = _DiskCache(function)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile `function` on first use and keep the code on disk. It releases the GIL, so threads run it in parallel."""
    return _compiled(function)


def subroutine(function: Function) -> Function:
    """A function that only kernels call. It compiles sooner than a kernel, as it needs no way in from Python."""
    return register_jitable(error_model="numpy")(function)


def in_place_kernel(function: Function) -> Function:
    """A kernel that makes no arrays. It needs no counts of references, so it compiles sooner and runs faster."""
    return _compiled(function, _nrt=False)


def in_place_subroutine(function: Function) -> Function:
    return register_jitable(error_model="numpy", _nrt=False)(function)


def compiled_for(function: Any, *examples: object) -> Callable[..., Any]:
    """A kernel for arguments of the same types as the examples, which it does not check on each call."""
    return cast(Callable[..., Any], function.compile(tuple(map(numba.typeof, examples))))


def approximate_kernel(function: Function) -> Function:
    """Like `kernel`, but sums may be reordered so that they vectorise: for training loops, not for exact scores."""
    return _compiled(function, fastmath=True)


def _prefetch(typing_context: Any, array: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        # For reading, into every level of the cache, as data.
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), *map(cgutils.int32_t, (0, 3, 1))])

    return numba.void(array, place), generate


# In a kernel, `prefetch(array, place)` starts reading an item into the cache. It may lie past the array's end.
prefetch = cast(Callable[[Any, int], None], intrinsic(_prefetch))
