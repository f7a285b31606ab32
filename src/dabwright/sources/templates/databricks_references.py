"""Databricks' own `{{job.run_id}}` and the like, which look like Jinja and must reach the workspace as written."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, Undefined, nodes, pass_environment

from dabwright.model.dynamic_values import ANY_NAME, OPEN, SINGLE_WORDS, VALUES, Members
from dabwright.sources.templates.sandbox import Sandbox

_FILTER = "_databricks_reference"

_STRING = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
_EXPRESSION = rf"\{{\{{(?:{_STRING}|[^\"'{{}}\n])*+\}}\}}"
_BUILT = rf"\$\{{[\w.\[\]-]+\}}|{_EXPRESSION}"  # A name may be put together by the bundle, or by the template.
_NAME = rf"(?:`[^`\n]+`|(?:[\w-]|{_BUILT})++)"


def _one_of(members: Members) -> str:
    """A pattern for each value below these names."""
    branches = []
    for name, below in members.items():
        # A trigger's values grow with each new kind, and `validate` warns of one that it does not know.
        rest = rf"(?:\.{_NAME})+" if below is OPEN or name == "trigger" else rf"\.{_one_of(below)}" if below else ""
        branches.append((_NAME if name == ANY_NAME else name) + rest)
    return f"(?:{'|'.join(branches)})"


_REFERENCES = "|".join(
    (
        rf"secrets/(?:[\w.@/-]|{_BUILT})++",
        _one_of(VALUES),
        # With spaces, one of these words is more likely a template's own name, and then must be defined.
        rf"(?<! )(?:{'|'.join(SINGLE_WORDS)})",
    )
)
# The other branches step over the places where a reference is only quoted. Each also ends at the end of the text,
# so that an unclosed tag is passed once.
_TAG = re.compile(
    r"\{%[-+]?\s*raw\s*[-+]?%\}.*?(?:\{%[-+]?\s*endraw\s*[-+]?%\}|\Z)|\{#.*?(?:#\}|\Z)"
    rf"|\{{\{{ *(?P<reference>{_REFERENCES}) *\}}\}}"
    rf"|\{{%(?:{_STRING}|.)*?(?:%\}}|\Z)|\{{\{{(?:{_STRING}|.)*?(?:\}}\}}|\Z)",
    re.DOTALL,
)


class PassThroughSandbox(Sandbox):
    """Each reference is first rewritten as Jinja that writes it out. Every line keeps its number."""

    def parse(self, source: str, name: str | None = None, filename: str | None = None) -> nodes.Template:
        self.filters[_FILTER] = _own_value_or_reference
        return super().parse(_TAG.sub(_protected, source), name, filename)


def _protected(tag: re.Match[str]) -> str:
    reference, text = tag["reference"], tag[0]
    if reference is None:
        return text
    if re.fullmatch(r"\w+(\.\w+)*", reference):
        root, *steps = reference.split(".")
        return f"{{{{ {root} | {_FILTER}({steps!r}, {text!r}) }}}}"
    parts = re.split(f"({_EXPRESSION})", text[2:-2])
    parts[0] = "{{" + parts[0]
    parts[-1] += "}}"
    parts[::2] = [f"{{{{ {part!r} }}}}" for part in parts[::2]]
    return "".join(parts)


@pass_environment
def _own_value_or_reference(environment: Environment, root: Any, steps: Sequence[str], text: str) -> Any:
    """A template's own `job.name`, as in `for job in jobs`, comes before Databricks'."""
    if isinstance(root, Undefined):
        return text
    value = root
    for step in steps:
        value = environment.getattr(value, step)
        if isinstance(value, Undefined) or callable(value):
            # Any item may have a name or an id, so a spaced `{{ job.name }}` is taken to mean the item's.
            return value if text[2] == " " and step in ("name", "id") else text
    return value
