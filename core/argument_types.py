"""Refusing an argument of the wrong type by its name. The usual slip is to pass one by position."""

import functools
import inspect
import os
from collections.abc import Callable, Iterable, Sequence
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

from .errors import InputError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_WORDS: dict[Any, str] = {
    NoneType: "None",
    str: "text",
    Literal: "text",
    int: "a whole number",
    float: "a number",
    tuple: "a pair",
    os.PathLike: "a path",
    Sequence: "a list",
    Callable: "a function",
}
# So that NumPy's numbers pass, and 0 or 1 for a flag.
_ALSO_FITS: dict[Any, Any] = {int: Integral, float: Real, bool: object, Literal: str}


def checks_types(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Make a public function check its arguments against their annotations, before it starts its work."""

    @functools.wraps(function)
    def checked(*arguments: Parameters.args, **options: Parameters.kwargs) -> Result:
        annotations = get_type_hints(function)
        for name, value in inspect.signature(function).bind(*arguments, **options).arguments.items():
            if not _fits(value, annotations[name]):
                raise InputError(
                    f"{function.__name__}: `{name}` cannot be {_described(value)}. It takes "
                    f"{' or '.join(dict.fromkeys(map(_in_words, _alternatives(annotations[name]))))}. "
                    f"Check the arguments' order with help({function.__name__})."
                )
        return function(*arguments, **options)

    return checked


def _alternatives(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _fits(value: object, annotation: Any) -> bool:
    return any(_fits_one(value, each) for each in _alternatives(annotation))


def _fits_one(value: object, annotation: Any) -> bool:
    kind: Any = get_origin(annotation) or annotation
    if kind not in (tuple, Sequence):
        return isinstance(value, _ALSO_FITS.get(kind, kind))
    item_type = get_args(annotation)[0]
    if isinstance(value, list | tuple):
        return all(_fits(item, item_type) for item in value)
    if isinstance(value, str) or not isinstance(value, Iterable):
        return kind is Sequence and _fits(value, item_type)  # one, where a list is expected
    return getattr(value, "ndim", 1) == 1  # an array or a generator, but not a data frame


def _in_words(annotation: Any) -> str:
    kind = get_origin(annotation) or annotation
    return _WORDS.get(kind) or _with_article(kind.__name__)


def _described(value: object) -> str:
    if isinstance(value, list | tuple) and value:
        return f"a list that holds {_described(value[0])}"
    if value is None or isinstance(value, str | Real):
        return repr(value)
    return _with_article(type(value).__name__)


def _with_article(name: str) -> str:
    return f"an {name}" if name.startswith((*"AEIOU", "Rsvp", "Mtv")) else f"a {name}"
