"""The one way that hot loops are compiled. Importing this imports numba, so do it late."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on first use and keep the code on disk. It releases the GIL, so threads run it in parallel."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def approximate_kernel(function: Function) -> Function:
    """Like `kernel`, but sums may be reordered so that they vectorise: for training loops, not for exact scores."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=True)(function))
