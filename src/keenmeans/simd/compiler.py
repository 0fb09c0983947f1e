"""The two decorators that kernels are written with: `kernel` and `inline`."""

import gc
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache, partial
from typing import Any, cast

import llvmlite.binding as llvm
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils, compiler, config, event
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from keenmeans.simd.cache import KernelCache
from keenmeans.simd.linking import as_intrinsic

Emit = Callable[[Any, ir.IRBuilder, Any, list[ir.Value]], ir.Value | None]
Typed = tuple[Any, Emit] | None  # a primitive's signature, and the function that emits its code

_SPECIAL: dict[tuple[str, type | None], Callable[..., Any]] = {}


class _Unfinished(JITCodeLibrary):
    """Code that is only ever inlined, so neither optimised alone nor turned into machine code."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Finished(_Unfinished):
    """A kernel with its helpers, optimised once. Its loops are explicit SIMD and often short, so
    LLVM's unrolling would only add to the time that they take, and take to compile."""

    def _optimize_final_module(self) -> None:
        options = llvm.create_pipeline_tuning_options(speed_level=3)
        options.loop_unrolling = options.loop_interleaving = options.slp_vectorization = False
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)

    _finalize_final_module = JITCodeLibrary._finalize_final_module


class _KernelCompiler(compiler.Compiler):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.state.library = _Finished(self.state.targetctx.codegen(), "kernel")
        self.state.library.enable_object_caching()

    def compile_extra(self, function: Any) -> Any:
        collecting = gc.isenabled()
        gc.disable()  # Numba makes so many objects that collecting takes a fifth of the time
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call, and keep the machine code. A kernel allocates nothing."""
    options = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
    dispatcher = njit(pipeline_class=_KernelCompiler, **options)(function)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def primitive(typer: Callable[..., Typed]) -> Callable[..., Any]:
    """Define an operation in LLVM's IR. `typer` takes a typing context and the argument types."""
    return cast(Callable[..., Any], intrinsic(prefer_literal=True)(typer))


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Make a function part of each kernel that calls it. Python can't call it.

    With `njit`, a helper is optimised and assembled again at every level of the calls above it.
    """
    return cast(Function, _inlined(function, None))


def unrolled(times: int) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """From f(i, state, ...), make g(state, ...), which feeds the state through f for each i in
    range(times). LLVM's own unrolling gives up on wide vectors."""
    return lambda function: _inlined(function, times)


def specialises[Function: Callable[..., Any]](
    general: Callable[..., Any], cls: type
) -> Callable[[Function], Function]:
    """Stand in for an `inline` function wherever its first argument is a `cls` tuple."""

    def register(function: Function) -> Function:
        _SPECIAL[general.__name__, cls] = function
        return function

    return register


def _inlined(function: Callable[..., Any], times: int | None) -> Callable[..., Any]:
    counter = () if times is None else (types.intp,)

    @cache
    def translate(*arguments: types.Type) -> Any:
        context, flags = cpu_target.target_context, compiler.Flags()
        flags.forceinline = flags.no_compile = True
        flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.nrt, flags.error_model, flags.boundscheck = False, "numpy", bool(config.BOUNDSCHECK)
        library = _Unfinished(context.codegen(), function.__name__)
        cls = getattr(arguments[0], "instance_class", None) if arguments else None
        chosen = _SPECIAL.get((function.__name__, cls), function)
        return compiler.compile_extra(
            cpu_target.typing_context, context, chosen, arguments, None, flags, {}, library
        )

    def typer(_: Any, *arguments: types.Type) -> Typed:
        result = translate(*counter, *map(types.unliteral, arguments))

        def emit(context: Any, builder: ir.IRBuilder, _: Any, args: list[ir.Value]) -> ir.Value:
            context.add_linking_libs([result.library])
            run = partial(context.call_internal, builder, result.fndesc, result.signature)
            if times is None:
                return run(args)
            state, *rest = args
            for i in range(times):
                state = run([context.get_constant(types.intp, i), state, *rest])
            return state

        return result.signature.return_type(*result.signature.args[len(counter) :]), emit

    return cast(Callable[..., Any], as_intrinsic(typer, function, len(counter)))


def call(builder: ir.IRBuilder, name: str, result: ir.Type, *args: ir.Value) -> ir.Value:
    """Call one of LLVM's intrinsics."""
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


class _Notice(event.Listener):
    def __init__(self, notify: Callable[[], object]) -> None:
        self._pending = [notify]

    def on_start(self, _: Any) -> None:
        while self._pending:
            self._pending.pop()()

    def on_end(self, _: Any) -> None:
        pass


def on_first_compile(notify: Callable[[], object]) -> AbstractContextManager[object]:
    """Within this context, call `notify` once if anything has to be compiled."""
    context: AbstractContextManager[object] = event.install_listener(
        "numba:compile", _Notice(notify)
    )
    return context
