"""Runs a kernel's source in Python, with exactly the result of its machine code or not at all.

The source is rewritten so that operators follow `arithmetic`, loops count their steps, and each write to an
array is noted. So a call that cannot go on is undone, and machine code can take it from the start.
"""

import ast
import inspect
import re
import sys
import textwrap
import threading
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gqbe_common.kernels.arithmetic import BUILT_INS, OPERATORS, NeedsCompilingError, PerhapsUnsigned
from gqbe_common.kernels.compiling import Kernel

# What gives the same in NumPy as in numba. Sums of floats, `np.log` and the order of ties in a sort do not.
_SAME_FUNCTIONS = re.compile(
    "(empty|zeros|ones|full)(_like)?|array|arange|concatenate|flatnonzero|searchsorted|sort|argmin|argmax"
    "|floor|ceil|isnan|isinf|isfinite|bitwise_count|u?int(8|16|32|64)|float64"
)
_SAME_METHODS = re.compile("any|all|(arg)?(min|max)|copy|ravel|reshape|append|extend|pop")
_SAME_FOR_WHOLE_NUMBERS = ("sum", "mean")
_STEPS_TO_BEGIN = 100

_one_at_a_time = threading.Lock()
_overwritten: list[tuple[Any, Any, Any]] = []
_steps_left = 0


class _Rewritten(NamedTuple):
    function: Callable[..., Any]
    steps: int
    """Its operations outside loops, with those of its callees."""


def interpret(kernel: Kernel, arguments: Sequence[Any], steps: int = sys.maxsize) -> tuple[Any, int]:
    """The result and the steps that it took, or else `NotImplemented` with the arguments as they were."""
    global _steps_left
    with _one_at_a_time, np.errstate(all="ignore"):
        try:
            rewritten = _rewritten(kernel)
            _steps_left = steps
            _charged(range(1), rewritten.steps + _STEPS_TO_BEGIN)
            return _as_returned(rewritten.function(*arguments)), steps - _steps_left
        except Exception:  # Machine code also goes on where Python raises, as at `math.log(0)`.
            for array, key, old in reversed(_overwritten):
                array[key] = old
            return NotImplemented, steps
        finally:
            _overwritten.clear()


def _as_returned(result: Any) -> Any:
    if type(result) is tuple:
        return tuple(map(_as_returned, result))
    if isinstance(result, PerhapsUnsigned):
        return int(result)
    return result.item() if isinstance(result, np.number | np.bool_) else result


@cache
def _rewritten(kernel: Kernel) -> _Rewritten:
    function = kernel.py_func
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    scope = function.__globals__ | {name: cell.cell_contents for name, cell in cells}
    tree: Any = ast.parse(textwrap.dedent(inspect.getsource(function)))
    rewriter = _Rewriter(scope)
    tree = ast.fix_missing_locations(rewriter.visit(tree))
    scope |= _HELPERS | rewriter.callees
    made: dict[str, Callable[..., Any]] = {}
    exec(compile(tree, function.__qualname__, "exec"), scope | {"__builtins__": BUILT_INS}, made)
    return _Rewritten(made[function.__name__], rewriter.steps)


def _call(helper: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(_load(f"_{helper}_"), list(arguments), [])


def _load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _kept_as(name: str, value: ast.expr) -> ast.NamedExpr:
    return ast.NamedExpr(ast.Name(name, ast.Store()), value)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, scope: dict[str, Any]) -> None:
        self.callees: dict[str, Callable[..., Any]] = {}
        self.steps = 0
        self._scope = scope

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.decorator_list, node.returns = [], None
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        self.steps += 1
        if isinstance(callee := self._scope.get(node.id), Kernel):
            self.callees[node.id], steps = _rewritten(callee)
            self.steps += steps
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        return _call(type(node.op).__name__, self.visit(node.left), self.visit(node.right))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.operand, ast.Constant) or isinstance(node.op, ast.Not):
            return self.generic_visit(node)
        return _call(type(node.op).__name__, self.visit(node.operand))

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Store):
            node.value, node.slice = _kept_as("_to", node.value), _call("note", _load("_to"), node.slice)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.ctx, ast.Store):
            raise NeedsCompilingError(node.attr)
        return self.generic_visit(node)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        target, value, operator = node.target, self.visit(node.value), type(node.op).__name__
        if isinstance(target, ast.Name):
            return ast.Assign([target], _call("number", _call(operator, _load(target.id), value)))
        if not isinstance(target, ast.Subscript):
            raise NeedsCompilingError(target)
        array, key = _kept_as("_to", self.visit(target.value)), _kept_as("_at", self.visit(target.slice))
        place = ast.Subscript(_load("_to"), _call("note", _load("_to"), _load("_at")), ast.Store())
        return ast.Assign([place], _call(operator, ast.Subscript(array, key, ast.Load()), value))

    def visit_For(self, node: ast.For) -> ast.AST:
        steps = self._visit_loop(node)
        if isinstance(node.iter, ast.Call) and getattr(node.iter.func, "id", "") in ("enumerate", "zip"):
            node.iter.args[0] = _call("charged", node.iter.args[0], steps)
        else:
            node.iter = _call("charged", node.iter, steps)
        return node

    def visit_While(self, node: ast.While) -> ast.AST:
        steps = self._visit_loop(node)
        node.body.insert(0, ast.Expr(_call("charged", ast.Tuple([steps], ast.Load()), steps)))
        return node

    def _visit_loop(self, node: ast.AST) -> ast.Constant:
        """Returns the steps of one turn."""
        outside, self.steps = self.steps, 0
        self.generic_visit(node)
        inside, self.steps = self.steps, outside
        return ast.Constant(inside)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(called := node.func, ast.Attribute):
            return node
        owner = getattr(called.value, "id", "")
        same = _SAME_FUNCTIONS if owner == "np" else _SAME_METHODS
        if owner != "np" and called.attr in _SAME_FOR_WHOLE_NUMBERS:
            called.value = _call("whole_numbers", called.value)
        elif owner != "math" and not same.fullmatch(called.attr):
            return _call("refuse", ast.Constant(called.attr))
        return node


def _note(array: Any, key: Any) -> Any:
    old = array[key]
    _overwritten.append((array, key, old.copy() if type(old) in (np.ndarray, np.void) else old))
    return key


def _charged(turns: Any, steps_each: int) -> Any:
    """A loop pays for all its turns at the start, so one that is too long costs nothing."""
    global _steps_left
    _steps_left -= len(turns) * steps_each
    return turns if _steps_left >= 0 else _refuse("too many steps")


def _number(value: Any) -> Any:
    return _refuse("an array that changes in place") if type(value) is np.ndarray else value


def _whole_numbers(array: Any) -> Any:
    return array if array.dtype.kind in "bi" else _refuse("a sum of floats")


def _refuse(reason: str) -> Any:
    raise NeedsCompilingError(reason)


_HELPERS = {f"_{kind.__name__}_": operate for kind, operate in OPERATORS.items()} | {
    f"{helper.__name__}_": helper for helper in (_note, _charged, _number, _whole_numbers, _refuse)
}
