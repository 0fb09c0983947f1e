"""One kernel calling another's machine code, which is then compiled only once."""

import hashlib
import inspect
from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple, cast

import llvmlite.binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


class Link(NamedTuple):
    """A kernel for certain types of arguments, named alike in every process."""

    module: str
    name: str
    arguments: tuple[types.Type, ...]

    @property
    def symbol(self) -> str:
        return f"keenmeans.{self.name}.{hashlib.sha256(repr(self).encode()).hexdigest()[:16]}"

    def load(self) -> Any:
        """Compile it or read it from the cache, and tell LLVM where it is."""
        dispatcher = getattr(import_module(self.module), self.name)
        dispatcher.compile(self.arguments)
        compiled = dispatcher.overloads[self.arguments]
        name = compiled.fndesc.llvm_func_name
        llvm.add_symbol(self.symbol, compiled.library.get_pointer_to_function(name))
        _LOADED[self.symbol] = self
        return compiled


_LOADED: dict[str, Link] = {}


def links_in(library: Any) -> list[Link]:
    """What must be loaded before this machine code is."""
    names = (function.name for function in library._final_module.functions)
    return [_LOADED[name] for name in names if name in _LOADED]


def linked[Function: Callable[..., Any]](kernel: Function) -> Function:
    """The kernel, as other kernels can call it."""
    function = cast(Any, kernel).py_func

    def typer(_: Any, *arguments: types.Type) -> Any:
        link = Link(function.__module__, function.__name__, tuple(map(types.unliteral, arguments)))
        signature = link.load().signature

        def emit(context: Any, builder: ir.IRBuilder, _: Any, args: list[ir.Value]) -> ir.Value:
            kinds, convention = (signature.return_type, signature.args), context.call_conv
            kind = convention.get_function_type(*kinds)
            callee = cgutils.get_or_insert_function(builder.module, kind, link.symbol)
            status, result = convention.call_function(builder, callee, *kinds, args)
            with cgutils.if_unlikely(builder, status.is_error):
                convention.return_status_propagate(builder, status)
            return result

        return signature, emit

    return cast(Function, as_intrinsic(typer, function))


def as_intrinsic(typer: Any, function: Callable[..., Any], skipped: int = 0) -> Any:
    """Numba reads the name and the parameters, which follow its own context argument."""
    own = list(inspect.signature(function).parameters.values())[skipped:]
    context = inspect.Parameter("_", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    typer.__signature__, typer.__name__ = inspect.Signature([context, *own]), function.__name__
    return intrinsic(typer)
