"""The processor's vector registers as a type in kernels, real or complex.

Numba vectorises long loops over reals by itself. It does poorly on complex numbers, on rows of a few vectors and on
several sums at once, and SBL is made of those. LLVM turns these operations into whatever the processor has.

Nothing here checks bounds. Numba's cache does not notice a change in this file: delete `__pycache__` after one.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import extending, types
from numba.extending import models, register_jitable, register_model, type_callable

from hydrotone.algorithms.arrays import Array

REALS = 8 if binding.get_host_cpu_features().get("avx512f") else 4  # in a vector, or half as many complex numbers

_REAL, _INDEX = ir.DoubleType(), ir.IntType(32)
_REGISTER = ir.VectorType(_REAL, REALS)
_PLACES = np.arange(REALS)  # complex numbers lie as in memory: real part, imaginary part
_FAST = ("reassoc", "contract", "nsz")
_Typed = tuple[Any, Callable[..., Any]]  # a signature, and what emits its code
intrinsic: Callable[[Callable[..., _Typed]], Callable[..., Any]] = (
    extending.intrinsic
)  # callers omit the first argument
lower_builtin: Callable[..., Callable[[Any], Any]] = extending.lower_builtin


class _Vector(types.Type):
    def __init__(self, number: Any) -> None:
        if number not in (types.float64, types.complex128):
            raise TypeError(f"a vector holds numbers of double precision, not {number}")
        self.number, self.parts = number, number.bitwidth // 64
        super().__init__(f"Vector({number})")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, _REGISTER)  # type: ignore[no-untyped-call]


@intrinsic
def width(_: Any, array: Any) -> _Typed:
    """How many of the array's numbers a vector holds. The compiler knows it, which it does not know of `itemsize`."""
    count = REALS // _Vector(array.dtype).parts
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, count)


@register_jitable
def aligned_rows(rows: int, least: int, like: Array) -> Array:
    """Zeros of the type of `like`. Each row has at least `least`, and begins on a cache line, where loads are fast."""
    line = 64 // like.itemsize
    length = -(-least // line) * line
    flat = np.zeros(rows * length + line, like.dtype)
    first = (64 - np.int64(flat.ctypes.data % 64)) // like.itemsize
    return flat[first : first + rows * length].reshape(rows, length)


@intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> _Typed:
    """The vector that begins at array[row, column]. The array must be contiguous."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return _Vector(array.dtype)(array, types.intp, types.intp), emit


@intrinsic
def load_upwards(_: Any, array: Any, row: Any, column: Any) -> _Typed:
    """The vector of array[row, column] and the numbers above it."""
    vector = _Vector(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        register, (matrix, row, column) = ir.Constant(_REGISTER, None), values
        for place in range(REALS):
            up, part = divmod(place, vector.parts)
            address = _address(context, builder, signature, (matrix, builder.sub(row, row.type(up)), column))
            real = builder.load(builder.gep(builder.bitcast(address, _REAL.as_pointer()), [_INDEX(part)]))
            register = builder.insert_element(register, real, _INDEX(place))
        return register

    return vector(array, types.intp, types.intp), emit


@intrinsic
def store(_: Any, array: Any, row: Any, column: Any, vector: Any) -> _Typed:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, signature, values), align=8)

    return types.none(array, types.intp, types.intp, _Vector(array.dtype)), emit


@intrinsic
def repeated(_: Any, number: Any) -> _Typed:
    vector = _Vector(number)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        register = ir.Constant(_REGISTER, None)
        for part in range(vector.parts):
            value = builder.extract_value(values[0], part) if vector.parts == 2 else values[0]
            register = builder.insert_element(register, value, _INDEX(part))
        return _shuffled(builder, register, _PLACES % vector.parts)

    return vector(number), emit


@intrinsic
def mirrored(_: Any, vector: Any) -> _Typed:
    """Reversed and conjugated."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        turned = _shuffled(builder, values[0], _PLACES.reshape(-1, vector.parts)[::-1].ravel())
        return _signed(builder, turned, 1, -1) if vector.parts == 2 else turned

    return vector(vector), emit


@intrinsic
def total(_: Any, vector: Any) -> _Typed:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums, half = values[0], REALS // 2
        while half >= vector.parts:
            sums, half = builder.fadd(sums, _shuffled(builder, sums, _PLACES ^ half)), half // 2
        parts = [builder.extract_element(sums, _INDEX(part)) for part in range(vector.parts)]
        if vector.parts == 1:
            return parts[0]
        number = context.make_complex(builder, vector.number)
        number.real, number.imag = parts
        return number._getvalue()

    return vector.number(vector), emit


@type_callable(operator.add)
@type_callable(operator.iadd)
@type_callable(operator.mul)
def _same_vectors(_: Any) -> Callable[[Any, Any], Any]:
    return lambda left, right: left if isinstance(left, _Vector) and left == right else None


@lower_builtin(operator.add, _Vector, _Vector)
@lower_builtin(operator.iadd, _Vector, _Vector)
def _add(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.fadd(*values, flags=_FAST)


@lower_builtin(operator.mul, _Vector, _Vector)
def _multiply(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """A complex factor on the right takes more to prepare, so the one that is used most often goes there."""
    left, right = values
    if signature.return_type.parts == 1:
        return builder.fmul(left, right, flags=_FAST)
    real, imaginary = _shuffled(builder, right, _PLACES & ~1), _shuffled(builder, right, _PLACES | 1)
    crossed = builder.fmul(_shuffled(builder, left, _PLACES ^ 1), _signed(builder, imaginary, -1, 1), flags=_FAST)
    return builder.fadd(builder.fmul(left, real, flags=_FAST), crossed, flags=_FAST)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    if (kind.ndim, kind.layout) != (2, "C"):
        raise TypeError(f"vectors lie in contiguous matrices, not in {kind}")
    array = context.make_array(kind)(context, builder, values[0])
    index = builder.add(builder.mul(values[1], builder.extract_value(array.shape, 1)), values[2])
    return builder.bitcast(builder.gep(array.data, [index]), _REGISTER.as_pointer())


def _shuffled(builder: Any, register: Any, places: Array) -> Any:
    return builder.shuffle_vector(register, register, ir.VectorType(_INDEX, REALS)(places.tolist()))


def _signed(builder: Any, register: Any, of_real: int, of_imaginary: int) -> Any:
    return builder.fmul(register, _REGISTER([float(of_real), float(of_imaginary)] * (REALS // 2)))
