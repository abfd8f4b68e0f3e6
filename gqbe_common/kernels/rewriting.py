"""Rewrites a kernel's syntax tree for the interpreter. The helpers that it calls are named `_helper_`."""

import ast
import linecache
import re
import textwrap
from collections.abc import Callable
from types import CodeType

from gqbe_common.kernels.arithmetic import NeedsCompilingError

# What gives the same in NumPy as in numba. Sums of floats, `np.log` and the order of ties in a sort do not.
_SAME_FUNCTIONS = re.compile(
    "(empty|zeros|ones|full)(_like)?|array|arange|concatenate|flatnonzero|searchsorted|sort|argmin|argmax"
    "|floor|ceil|isnan|isinf|isfinite|bitwise_count|u?int(8|16|32|64)|float64"
)
_SAME_METHODS = re.compile("any|all|(arg)?(min|max)|copy|ravel|reshape|append|extend|pop")
_SAME_FOR_WHOLE_NUMBERS = ("sum", "mean")


def rewrite(code: CodeType, steps_of: Callable[[str], int]) -> tuple[ast.Module, int]:
    """A module that defines the function, and its steps outside loops. `steps_of` gives those of a name."""
    rewriter = _Rewriter(steps_of)
    return ast.fix_missing_locations(rewriter.visit(ast.parse(_source_of(code)))), rewriter.steps


def _source_of(code: CodeType) -> str:
    """As `inspect.getsource`, which takes as long as all the rest."""
    lines, first = linecache.getlines(code.co_filename), code.co_firstlineno - 1
    end = max(last or 0 for _, last, _, _ in code.co_positions())
    inside = " " * (lines[first].index("@") + 1), "\n", ")"
    end = max(end, first + 2)
    while end < len(lines) and lines[end].startswith(inside):
        end += 1
    return textwrap.dedent("".join(lines[first:end]))


def _call(helper: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(_load(f"_{helper}_"), list(arguments), [])


def _load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _kept_as(name: str, value: ast.expr) -> ast.NamedExpr:
    return ast.NamedExpr(ast.Name(name, ast.Store()), value)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, steps_of: Callable[[str], int]) -> None:
        self.steps = 0
        self._steps_of = steps_of

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.decorator_list, node.returns = [], None
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        self.steps += self._steps_of(node.id)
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
