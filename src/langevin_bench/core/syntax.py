"""Formulas as text: what they may contain, checked without importing JAX."""

import ast
import functools
import threading
from collections.abc import Iterable

from langevin_bench.core.errors import InputError, suggestion

FUNCTION_NAMES = (
    *("abs", "sign", "sqrt", "exp", "expm1", "log", "log1p", "logaddexp", "softplus", "sigmoid"),
    *("sin", "cos", "tan", "arccos", "arctan", "sinh", "cosh", "tanh", "logcosh", "floor", "ceil"),
    *("arcsin", "arcsinh", "arctanh"),
    *("maximum", "minimum", "clip", "hypot", "where"),
    *("sum", "mean", "prod", "max", "min", "norm", "dot", "logsumexp"),
    *("arange", "linspace", "roll", "diff", "cumsum", "reshape"),
)
CONSTANT_NAMES = ("pi", "inf")

_DEEPEST = 400  # Evaluating takes two of Python's 1,000 stack frames for each level.
PARSING = threading.Lock()  # In Python 3.11, two threads in ast.parse can raise SystemError.
_ALLOWED = (
    *(ast.Expression, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.keyword, ast.Name, ast.Load),
    *(ast.Constant, ast.Subscript, ast.Slice, ast.Tuple),
    *(ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.MatMult, ast.USub, ast.UAdd),
    *(ast.BitAnd, ast.BitOr, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq),
)
_FIRST_SHAPE_ARGUMENT = {"arange": 0, "linspace": 2, "roll": 1, "diff": 1, "reshape": 1}
_HINTS = {
    ast.BitXor: "write ** for a power, not ^",
    ast.IfExp: "write where(condition, a, b) for a choice",
    ast.BoolOp: "write (a) & (b) or (a) | (b) to join conditions",
    ast.Attribute: "write functions without a prefix: sqrt(x), not np.sqrt(x)",
}


def parse(text: str, calls: Iterable[str] = ()) -> ast.expr:
    """The syntax tree of a formula, refused with the reason unless it is plain arithmetic and `calls`."""
    functions = (*FUNCTION_NAMES, *calls)
    if "#" in text:
        raise InputError(f"Cannot read the formula '{text}': a # would hide the rest. Move the comment out.")
    try:
        with PARSING:
            tree = ast.parse(" ".join(text.split()), mode="eval")
    except SyntaxError as error:
        raise InputError(f"Cannot read the formula '{text}': {error.msg}.") from None
    except (RecursionError, MemoryError):  # Python's parser raises either when its stack is full.
        tree = None
    if tree is None or _depth(tree) > _DEEPEST:
        raise InputError(f"The formula '{text:.40}...' is too long. Use sum over an array.")
    for node in ast.walk(tree):
        if not isinstance(node, _ALLOWED):
            hint = _HINTS.get(type(node), "only arithmetic, comparisons, indexing and calls are allowed")
            raise InputError(f"Cannot read the formula '{text}': {hint}.")
        if isinstance(node, ast.Constant) and not isinstance(node.value, int | float | None):
            raise InputError(f"Cannot read the formula '{text}': {node.value!r} is not a real number.")
        if isinstance(node, ast.Call) and (called := ast.unparse(node.func)) not in functions:
            if isinstance(node.func, ast.Attribute):
                continue
            raise InputError(
                f"The formula '{text}' calls the unknown function '{called}'. "
                + suggestion(called, functions)
            )
        if isinstance(node, ast.Call) and called in ("max", "min") and len(node.args) > 1:
            # NumPy would take the second argument for an axis, and max(a, 0) would be a.
            raise InputError(
                f"Cannot read the formula '{text}': {called} reduces one array. "
                f"For two values write {called}imum(a, b), and for an axis {called}(a, axis=0)."
            )
    return tree.body


def _depth(tree: ast.AST) -> int:
    depth, level = 0, [tree]
    while level := [child for node in level for child in ast.iter_child_nodes(node)]:
        depth += 1
    return depth


@functools.lru_cache(maxsize=4096)
def variables(text: str) -> frozenset[str]:
    """The names that a formula reads, other than its functions and constants."""
    nodes = list(ast.walk(parse(text)))
    called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
    read = {node.id for node in nodes if isinstance(node, ast.Name) and id(node) not in called}
    return frozenset(read.difference(CONSTANT_NAMES))


def shape_variables(text: str) -> frozenset[str]:
    """The names used as a size, an index or a power. Compiled code must know these in advance."""
    fixed: list[ast.expr] = []
    for node in ast.walk(parse(text)):
        if isinstance(node, ast.Subscript):
            fixed.append(node.slice)
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
            fixed.append(node.right)
        elif isinstance(node, ast.Call):
            fixed += node.args[_FIRST_SHAPE_ARGUMENT.get(ast.unparse(node.func), len(node.args)) :]
            fixed += [keyword.value for keyword in node.keywords]
    return frozenset(node.id for part in fixed for node in ast.walk(part) if isinstance(node, ast.Name))


def index_variables(text: str) -> frozenset[str]:
    """The names inside square brackets."""
    slices = [node.slice for node in ast.walk(parse(text)) if isinstance(node, ast.Subscript)]
    return frozenset(node.id for part in slices for node in ast.walk(part) if isinstance(node, ast.Name))


def takes_root(text: str) -> bool:
    """Whether it has a square root, or a power that is not written as a whole number."""
    for node in ast.walk(parse(text)):
        if isinstance(node, ast.Name) and node.id == "sqrt":
            return True
        if (
            isinstance(node, ast.BinOp)
            and isinstance(node.op, ast.Pow)
            and not ast.unparse(node.right).isdigit()
        ):
            return True
    return False


def require_names(text: str, available: Iterable[str]) -> None:
    """Refuse a formula that reads a name outside `available`."""
    known = set(available)
    for name in sorted(variables(text) - known):
        raise InputError(f"The formula '{text}' uses the unknown name '{name}'. {suggestion(name, known)}")
