"""`databricks_template_schema.json`: reading it, and answering its questions."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dabwright.model.diagnostics import DabwrightError, failure
from dabwright.model.scalars import format_scalar
from dabwright.model.tree import Node
from dabwright.sources.shapes import misfits
from dabwright.sources.yaml_reader import read_yaml
from dabwright.starters.official.engine import GoEngine
from dabwright.starters.official.go_values import Regexp
from dabwright.starters.official.helpers import TRUE_WORDS
from dabwright.starters.questions import Ask, BadAnswer, accepted, asked, no_default
from dabwright.starters.workspace import AskedWorkspace

_TEXT, _NUMBER, _MAP = {"type": "string"}, {"type": "number"}, {"type": "object"}
_PROPERTY = {
    "type": "object",
    "properties": {
        "type": {
            "type": "string",
            "enum": ["string", "boolean", "integer", "number"],
            "description": "It is string, boolean, integer or number.",
        },
        "default": {"type": ["string", "number", "boolean"]},
        "enum": {"type": "array", "items": {"type": ["string", "number", "boolean"]}},
        "order": _NUMBER,
        "skip_prompt_if": _MAP,
        **dict.fromkeys(("description", "pattern", "pattern_match_failure_message", "format"), _TEXT),
    },
    "required": ["type"],
}
_SHAPE = {
    "type": "object",
    "properties": {
        "version": _NUMBER,
        "properties": {"type": "object", "additionalProperties": _PROPERTY},
        **dict.fromkeys(("welcome_message", "success_message", "template_dir", "min_databricks_cli_version"), _TEXT),
    },
}
_BOOLEANS = dict.fromkeys((*TRUE_WORDS, "y", "yes"), True) | dict.fromkeys(("0", "f", "false", "n", "no"), False)


def read_schema(path: Path) -> Node:
    schema = read_yaml(path)
    for _, node in list(schema.walk()):
        for key in [key for key, child in node.entries().items() if child.value is None]:
            node.detach(key)
    if errors := list(misfits("starter", schema, _SHAPE)):
        raise DabwrightError(*errors)
    if (schema.read("version") or 1) > 1:
        summary = f"this dabwright reads only templates of version 1, not {schema.read('version')}"
        raise failure("starter", summary, schema.get("version"), hint="upgrade dabwright.")
    for _, node in schema.walk():
        try:
            Regexp(node.text("pattern"))
        except ValueError as error:
            raise failure("starter", f"invalid regular expression: {error}", node.get("pattern")) from None
    for name, question in schema.entries("properties").items():
        if question.get("skip_prompt_if") and not question.get("default"):
            summary = f"{name} has skip_prompt_if, but no default"
            raise failure("starter", summary, question.key_location, hint="add the answer to take when it is skipped.")
    return schema


def given_answers(schema: Node, given: Mapping[str, str]) -> dict[str, Any]:
    questions = schema.entries("properties")
    return {name: _accepted(name, questions[name], text) for name, text in given.items() if name in questions}


def complete_answers(
    schema: Node, answers: dict[str, Any], engine: GoEngine, workspace: AskedWorkspace, ask: Ask | None
) -> None:
    """Adds each answer as it comes, since the next default or prompt may use it."""

    def rendered(node: Node | None) -> str | None:
        return None if node is None else engine.text(format_scalar(node.value), node.location)

    def order(name: str) -> tuple[float, str]:
        return (node.value if (node := questions[name].get("order")) else math.inf), name

    questions = schema.entries("properties")
    for name in sorted(questions.keys() - answers.keys(), key=order):
        question = questions[name]
        is_skipped = (condition := question.get("skip_prompt_if")) is not None and _holds(condition, answers)
        prompt = (ask and not is_skipped and (rendered(question.get("description")) or name)) or ""
        if question.text("format") == "warehouse_path" and not (ask and is_skipped):
            answers[name] = _accepted(name, question, _warehouse_path(name, workspace, ask, prompt))
            continue
        default = rendered(question.get("default"))
        if ask and prompt:
            answers[name] = _asked(ask, prompt, question, default)
        elif default is None:
            raise no_default(name, question.key_location)
        else:
            answers[name] = _accepted(name, question, default)
    if not _holds(schema, answers):
        raise failure("starter-answer", "the answers fit none of the schema's anyOf", schema.get("anyOf") or schema)


def _accepted(name: str, question: Node, text: str) -> Any:
    return accepted(name, text, lambda text: _checked(question, text), question.key_location)


def _asked(ask: Ask, prompt: str, question: Node, default: str | None) -> Any:
    choices = [format_scalar(choice.value) for choice in question.items("enum")]
    default = default if default is not None else next(iter(choices), "")
    return asked(ask, prompt, choices, default, lambda text: _checked(question, text))


def _warehouse_path(name: str, workspace: AskedWorkspace, ask: Ask | None, prompt: str) -> str:
    ids = {it.get("name", it["id"]): it["id"] for it in workspace.warehouses(name)}
    if not ids:
        hint = f"create one, or pass --set {name}=/sql/1.0/warehouses/ID."
        raise failure("starter-answer", "the workspace has no SQL warehouse", hint=hint)
    chosen = next(iter(ids))
    if ask and len(ids) > 1:
        chosen = _asked(ask, prompt, Node.of({"type": "string", "enum": list(ids)}), chosen)
    return f"/sql/1.0/warehouses/{ids[chosen]}"


def _checked(question: Node, text: str) -> Any:
    value = _typed(question.text("type"), text)
    if complaint := _complaint(question, value):
        raise BadAnswer(complaint)
    return value


def _typed(type: str, text: str) -> Any:
    if type == "string":
        return text
    if type == "boolean":
        if text.lower() not in _BOOLEANS:
            raise BadAnswer("be true or false")
        return _BOOLEANS[text.lower()]
    if type == "integer":
        if not (whole := re.fullmatch(r"([-+]?[0-9]{1,19})(\.0*)?", text)):
            raise BadAnswer("be a whole number")
        return int(whole[1])
    try:
        return float(text)
    except ValueError:
        raise BadAnswer("be a number") from None


def _complaint(rule: Node, value: Any) -> str:
    """Completes "the answer must", or is empty."""
    for allowed in (rule.items("enum"), [constant] if (constant := rule.get("const")) else []):
        if allowed and value not in [node.value for node in allowed]:
            return f"be one of {', '.join(format_scalar(node.value) for node in allowed)}"
    if (pattern := rule.text("pattern")) and not Regexp(pattern).MatchString(format_scalar(value)):
        advice = rule.text("pattern_match_failure_message").rstrip(".")
        return f"follow this rule: {advice}" if advice else f"match {pattern}"
    return ""


def _holds(condition: Node, answers: Mapping[str, Any]) -> bool:
    """As in JSON Schema, a rule says nothing about a question that has no answer yet."""
    rules, options = condition.entries("properties"), condition.items("anyOf")
    return (
        all(name.text() in answers for name in condition.items("required"))
        and not any(_complaint(rule, answers[name]) for name, rule in rules.items() if name in answers)
        and (not options or any(_holds(option, answers) for option in options))
    )
