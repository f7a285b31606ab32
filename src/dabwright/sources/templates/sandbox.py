"""Jinja in a sandbox with limits. Whatever goes wrong becomes a diagnostic with the template's file and line."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from functools import wraps
from pathlib import Path
from traceback import walk_tb
from typing import Any, NoReturn

from jinja2 import BaseLoader, Environment, Template, TemplateNotFound, TemplateSyntaxError, UndefinedError
from jinja2.exceptions import SecurityError
from jinja2.filters import do_indent, do_trim
from jinja2.nodes import EvalContext
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment

from dabwright.host.confinement import require_readable
from dabwright.host.files import read_text
from dabwright.model.diagnostics import DabwrightError, Note, did_you_mean, failure
from dabwright.model.origins import Location
from dabwright.sources.templates.output import LITERAL, Piece, TemplateFile, Written, describe_turn, pieces_of, written
from dabwright.sources.templates.tracing import Runaway, Trace, check_length

_LIMITED_FILTERS = ("batch", "center", "join", "replace", "round", "slice")
_TAKE_A_SIZE = ("batch", "center", "expandtabs", "ljust", "rjust", "slice", "zfill")
_MOST_DIGITS = 3_000
_SEQUENCES = (str, list, tuple)


class Refusal(Exception):
    """Raised inside a running template, which then adds the place."""

    def __init__(self, id: str, summary: str, hint: str) -> None:
        super().__init__(summary)
        self.id = id
        self.hint = hint


class Sandbox(SandboxedEnvironment):
    """Renders one template by Jinja's own rules, or those that `options` choose.

    `include`, `import` and `extends` look in each of `folders`, and may not leave `boundary`.
    """

    intercepted_binops = frozenset(("+", "*", "**"))

    def __init__(self, folders: Sequence[Path], boundary: Path, **options: Any) -> None:
        super().__init__(loader=_Loader(), auto_reload=False, **options)
        self.folders = folders
        self.boundary = boundary
        self.texts: dict[Path, str] = {}  # Each stands in for the content of a file.
        self.trace = Trace(self.substitute)
        self.filters.update(self.trace.filters(), indent=indent, trim=trim)
        self.filters.update({name: limited(name, self.filters[name]) for name in _LIMITED_FILTERS})
        self.globals["range"] = self.trace.counted_range
        del self.globals["lipsum"]  # Filler text, of any length.
        self.concat = self.trace.join  # type: ignore[method-assign]

    def render(self, path: Path, names: Mapping[str, Any]) -> list[Piece]:
        """The output. `TemplateSource` makes a text of it that points back here."""
        try:
            template = self.compile_file(path, self.make_globals(None))
            return pieces_of(self.trace.join(template.generate(names)))
        except DabwrightError:
            raise
        except (Exception, SystemExit) as error:  # A template runs users' expressions, which can raise anything.
            raise self._failure(error, path, names) from None

    def substitute(self, value: Any) -> tuple[str, Any]:
        """The text to write for `{{ value }}`, and what its piece remembers."""
        return str(value), value

    def compile_file(self, path: Path, globals: MutableMapping[str, Any]) -> Template:
        text, name = self.texts[path] if path in self.texts else read_text(path), str(path)
        tree = self.trace.instrument(self.parse(text, name, name), TemplateFile(name, text.split("\n")))
        return Template.from_code(self, self.compile(tree.set_environment(self), name, name), globals)  # type: ignore[call-overload]

    def find(self, name: str) -> Path:
        for folder in self.folders:
            path = Path(os.path.normpath(folder / name))
            try:
                require_readable(path, written=f'"{name}"')
            except DabwrightError as error:
                [refusal] = error.diagnostics
                raise Refusal(refusal.id, refusal.summary, refusal.hint) from None
            if path.is_file():
                if not path.resolve().is_relative_to(self.boundary.resolve()):
                    hint = f"a template can read only files below {self.boundary}."
                    raise Refusal("template-sandbox", f'"{name}" is outside the project', hint)
                return path
        raise TemplateNotFound(name)

    def unsafe_undefined(self, obj: Any, attribute: str) -> NoReturn:
        raise SecurityError(f'templates may not use the attribute "{attribute}"')

    def call(__self, __context: Context, __obj: Any, *args: Any, **kwargs: Any) -> Any:
        owner = getattr(__obj, "__self__", None)
        if isinstance(owner, str):
            check_call(__obj.__name__, (owner, *args, *kwargs.values()))
        result = super().call(__context, __obj, *args, **kwargs)
        if type(owner) is list:
            check_length(len(owner))
        return result

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        check_operation(operator, left, right)
        return super().call_binop(context, operator, left, right)

    def _failure(self, error: BaseException, path: Path, names: Mapping[str, Any]) -> DabwrightError:
        files = {file.path for file in self.trace.files}
        frames = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
        stack = [(file, line) for file, line in frames if file in files]
        if isinstance(error, TemplateSyntaxError):
            stack.append((error.filename or str(path), error.lineno))
        *callers, place = list(dict.fromkeys(reversed(stack)))[::-1] or [(str(path), 1)]
        id, summary, hint = self._explain(error, names)
        notes = [Note("reached from", Location(*caller)) for caller in reversed(callers[-3:])]
        return failure(id, summary, Location(*place, 1, describe_turn(self.trace.turn)), hint=hint, notes=notes)

    def _explain(self, error: BaseException, names: Mapping[str, Any]) -> tuple[str, str, str]:
        match error:
            case Refusal():
                return error.id, str(error), error.hint
            case TemplateSyntaxError():
                hint = "check the tags here and above. Put text that is not Jinja between {% raw %} and {% endraw %}."
                return "template-syntax", f"invalid template: {error.message}", hint
            case UndefinedError():
                known = [*names, *self.globals, *self.trace.assigned_names]
                name = str(error).split("'")[1] if str(error).endswith("' is undefined") else ""
                nearest = did_you_mean(name, (other for other in known if other != name))
                return "template-undefined", str(error), nearest or "define it, or give it a `| default(...)`."
            case TemplateNotFound():
                hint = f"it was looked for in {' and '.join(map(str, dict.fromkeys(self.folders)))}."
                return "template-missing", f'there is no template "{error.name}"', hint
            case SecurityError():
                return "template-sandbox", str(error), "do this in a Python variable file, and use its result."
            case RecursionError() if self.trace.files:
                return "limit", "includes or macros call each other without end", "give the recursion a way out."
            case RecursionError() | SyntaxError():  # Python's own limits, for the code that Jinja compiles.
                return "limit", "the template is nested too deeply", "move its inner part into a macro."
            case Runaway() | OverflowError() | MemoryError() | TimeoutError():
                return "limit", str(error) or "the template runs out of memory", "check the bounds of its loops."
        return "template-error", f"{type(error).__name__}: {error}", "check the values that this line works on."


class _Loader(BaseLoader):
    def load(self, environment: Environment, name: str, globals: MutableMapping[str, Any] | None = None) -> Template:
        assert isinstance(environment, Sandbox)
        return environment.compile_file(environment.find(name), globals or {})


def check_operation(operator: str, left: Any, right: Any) -> None:
    if isinstance(left, int) and isinstance(right, int):
        bits = left.bit_length() * right if operator == "**" else left.bit_length() + right.bit_length()
        _check_digits(bits // 3)
    elif isinstance(left, _SEQUENCES) and isinstance(right, _SEQUENCES):
        check_length(len(left) + len(right))
    elif isinstance(left, _SEQUENCES) and isinstance(right, int):
        check_length(len(left) * right)
    elif isinstance(left, int) and isinstance(right, _SEQUENCES):
        check_length(left * len(right))


def check_call(name: str, arguments: Sequence[Any]) -> None:
    """For a filter or a method of text. The first argument is what it works on."""
    match name, *arguments:
        case _, _, int(size), *_ if name in _TAKE_A_SIZE:
            check_length(size)
        case "round", _, int(digits), *_:
            _check_digits(abs(digits))
        case "replace", str(text), str(old), str(new), *_:
            check_length(text.count(old) * len(new))
        case ("join", str(separator), list() | range() as items) | ("join", list() | range() as items, str(separator)):
            check_length(len(items) * len(separator))


def limited(name: str, filter: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(filter)  # This keeps the mark that has Jinja pass some filters their context.
    def checked(*arguments: Any, **named: Any) -> Any:
        own = [it for it in arguments if not isinstance(it, Environment | EvalContext)]
        check_call(name, [*own, *named.values()])
        return filter(*arguments, **named)

    return checked


def _check_digits(digits: int) -> None:
    if digits > _MOST_DIGITS:
        raise Runaway("the template computes a number with thousands of digits")


def indent(s: Any, width: int | str = 4, first: bool = False, blank: bool = False) -> str:
    if isinstance(width, int):
        check_length(width)
    if type(s) is not Written or not s:
        return do_indent(s, width, first, blank)
    margin = width if isinstance(width, str) else " " * width
    pieces, following = [], "\n"
    for piece in reversed(pieces_of(s)):
        # A line that is empty gets no margin, and its end may be in the next piece.
        text = re.sub("\n(?=.)" if not blank else "\n(?=.|\n)", lambda _: "\n" + margin, piece.text + following)
        pieces.append(piece._replace(text=text[:-1]))
        following = piece.text[:1] or following
    if first:
        pieces.append(pieces[-1]._replace(text=margin, value=LITERAL))
    return written(pieces[::-1])


def trim(value: Any, chars: str | None = None) -> str:
    if type(value) is not Written:
        return do_trim(value, chars)
    pieces = list(pieces_of(value))
    while pieces and not (text := pieces[-1].text.rstrip(chars)):
        pieces.pop()
    if pieces:
        pieces[-1] = _with_text(pieces[-1], text)
        start = next(index for index, piece in enumerate(pieces) if piece.text.lstrip(chars))
        pieces[: start + 1] = [_with_text(pieces[start], pieces[start].text.lstrip(chars))]
    return written(pieces)


def _with_text(piece: Piece, text: str) -> Piece:
    line = piece.line + piece.text.count("\n", 0, piece.text.find(text))
    return piece._replace(text=text, line=line, value=text if type(piece.value) is str else piece.value)
