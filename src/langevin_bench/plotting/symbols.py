"""How a figure names axes and quantities."""

import ast
import re
from typing import Any

from langevin_bench.core import syntax

_AXES = {
    "d": ("Dimension", "d"),
    "h": ("Step size", "h"),
    "k": ("Iteration", "k"),
    "dim": ("Dimension", "d"),
    "smoothing": ("Smoothing", r"\lambda"),
    "eps": ("Accuracy", r"\varepsilon"),
    "levels": ("Levels", "T"),
    "particles": ("Particles", "N"),
}
_ARGUMENTS = {"quantity.renyi": ("Order", "alpha"), "quantity.mixing_time": ("Tolerance", "eps")}
_GREEK = ("alpha", "beta", "gamma", "delta", "epsilon", "eta", "theta", "kappa", "lambda", "mu", "nu", "pi")
_LETTERS = {name: f"\\{name}" for name in (*_GREEK, "rho", "sigma", "tau", "omega")}
_LETTERS |= {"lam": r"\lambda", "inf": r"\infty"} | {axis: symbol for axis, (_, symbol) in _AXES.items()}
_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: r"\,", ast.Div: "/"}
_BINDING = {ast.Add: 1, ast.Sub: 1, ast.Mult: 2, ast.Div: 2, ast.Pow: 4}


def argument_letter(axis: str) -> str:
    """The last name of an axis, or the usual letter where it is a quantity's argument."""
    return _ARGUMENTS[axis][1] if axis in _ARGUMENTS else axis.rpartition(".")[2]


def axis_symbol(axis: str) -> str:
    """The short name, as in "h = 0.1"."""
    name = argument_letter(axis)
    if axis.startswith("start."):
        return f"start {name}"
    return f"${_name(name)}$" if name in _LETTERS or re.fullmatch(r".(_.)?", name) else name.replace("_", " ")


def axis_title(axis: str) -> str:
    if known := _AXES.get(axis) or _ARGUMENTS.get(axis):
        return f"{known[0]} {axis_symbol(axis)}"
    words = [axis] if axis.startswith("start") else axis.replace(".params.", ".").split(".")[1:] or [axis]
    text = " ".join(map(axis_symbol, words))
    return f"Parameter {text}" if text.startswith("$") else text[0].upper() + text[1:]


def quantity_symbol(name: str, template: str, argument: Any) -> str:
    """TeX without dollars. A quantity with no symbol of its own goes by its name."""
    if name == "function":
        return _upright(str(argument).rpartition(".")[2].replace("_", " "))
    template = template or _upright(name.replace("_", " ")) + "({argument})" * (argument is not None)
    return template if argument is None else template.replace("{argument}", formula_tex(str(argument)))


def formula_tex(text: str) -> str:
    """A formula as TeX without dollars. What has no usual notation stays as it was typed."""
    return _tex(syntax.parse(text))


def _tex(node: ast.expr, binding: int = 0) -> str:
    match node:
        case ast.Name(name):
            return _name(name)
        case ast.Constant(int() | float() as number):
            return _upright(f"{number:g}")
        case ast.Subscript(ast.Name(name), ast.Constant(int() as index)):
            return f"{{{_name(name)}}}_{{{index + 1}}}" if name == "x" else _upright(ast.unparse(node))
        case ast.Call(ast.Name("abs" | "norm"), [inner], []):
            return f"|{_tex(inner)}|"
        case ast.Call(ast.Name("sqrt"), [inner], []):
            return rf"\sqrt{{{_tex(inner)}}}"
        case ast.Call(ast.Name(function), arguments, []):
            return f"{_upright(function)}({', '.join(map(_tex, arguments))})"
        case ast.UnaryOp(ast.USub(), inner):
            text, own = f"-{_tex(inner, 2)}", _BINDING[ast.Sub]
        case ast.BinOp(ast.UnaryOp(ast.USub(), left), ast.Mult() | ast.Div() as operator, right):
            return _tex(ast.UnaryOp(ast.USub(), ast.BinOp(left, operator, right)), binding)
        case ast.BinOp(left, ast.Pow(), right):
            text, own = f"{{{_tex(left, 5)}}}^{{{_tex(right)}}}", _BINDING[ast.Pow]
        case ast.BinOp(left, operator, right) if type(operator) in _SIGNS:
            own, sign = _BINDING[type(operator)], _SIGNS[type(operator)]
            factor = _tex(right, own + 1)
            touches = (
                isinstance(operator, ast.Mult) and factor.lstrip("{").removeprefix(r"\mathrm{")[0].isdigit()
            )
            text = (
                _tex(left, own + isinstance(operator, ast.Mult) * _is_ratio(left))
                + (r"\cdot " if touches else sign)
                + factor
            )
        case _:
            text, own = _upright(ast.unparse(node)), 0
    return f"({text})" if own < binding else text


def _is_ratio(node: ast.expr) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div)


def _name(name: str) -> str:
    stem, _, index = name.partition("_")
    if len(stem) == len(index) == 1:
        return f"{stem}_{{{index}}}"
    return f"{{{_LETTERS[name]}}}" if name in _LETTERS else name if len(name) == 1 else _upright(name)


def _upright(text: str) -> str:
    escapes = {"_": r"\_", "%": r"\%", " ": r"\ ", "*": "{*}"}
    return rf"\mathrm{{{''.join(escapes.get(character, character) for character in text)}}}"
