"""Regenerate api_schema.json and api_descriptions.json in src/dabwright/model from the installed databricks-sdk.

Run it after upgrading the SDK: python tools/generate_schema.py
"""

import ast
import dataclasses
import enum
import functools
import importlib
import inspect
import itertools
import json
import re
import typing
from importlib.metadata import version
from pathlib import Path

from dabwright.model.bundle_schema import BUNDLE_TYPES
from dabwright.model.resource_types import RESOURCE_TYPES

OUTPUT = Path(__file__).parents[1] / "src/dabwright/model/api_schema.json"
DESCRIPTIONS = OUTPUT.with_name("api_descriptions.json")
# Parts of requests that only the embedded workspace reads.
SERVED = ("catalog.PermissionsChange", "iam.AccessControlRequest")
SCALARS = {str: "str", int: "int", float: "float", bool: "bool"}
TEXT_ON_THE_WIRE = {"Duration": "duration", "Timestamp": "timestamp", "FieldMask": "str"}


def sdk_object(name):
    module, *attributes = name.split(".")
    return functools.reduce(getattr, attributes, importlib.import_module(f"databricks.sdk.service.{module}"))


def one_a_line(rows):
    lines = (f"{json.dumps(name)}:{json.dumps(row, separators=(',', ':'))}" for name, row in sorted(rows.items()))
    return "{\n" + ",\n".join(lines) + "\n}"


@functools.cache
def classes_in(module):
    tree = ast.parse(inspect.getsource(importlib.import_module(module)))
    return {it.name: it for it in tree.body if isinstance(it, ast.ClassDef)}


def described(definition):
    """Each field's text: the string after it in a class, or its `:param` in a call's docstring."""
    if inspect.isclass(definition):
        pairs = itertools.pairwise(classes_in(definition.__module__)[definition.__name__].body)
        texts = {
            field.target.id: after.value.value
            for field, after in pairs
            if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
        }
    else:
        texts = dict(re.findall(r"(?ms)^:param (\w+):[^\n]*(.*?)(?=^:|\Z)", inspect.getdoc(definition) or ""))
    return {field.removesuffix("_"): unwrapped(text) for field, text in texts.items() if text.strip()}


def unwrapped(text):
    """Paragraphs and the items of lists keep their lines."""
    text = "\n".join(line.strip() for line in text.strip().splitlines())
    return re.sub(r"(?<!\n)\n(?!\n|[-*] |\[[^\]]+\]: )", " ", text).replace("``", "`")


class Collector:
    def __init__(self):
        self.types = {}

    def add_named(self, name):
        """`jobs.JobSettings` is a class, and `pipelines.PipelinesAPI.create` a call whose arguments are the body."""
        self.add(name, sdk_object(name))

    def add(self, name, definition):
        if name in self.types:
            return
        if isinstance(definition, enum.EnumMeta):
            self.types[name] = [member.value for member in definition]
            return
        self.types[name] = fields = {}
        hints = typing.get_type_hints(definition)
        for parameter in inspect.signature(definition).parameters.values():
            if parameter.name != "self":
                required = "!" if parameter.default is parameter.empty else ""
                fields[parameter.name.removesuffix("_")] = self.spell(hints[parameter.name]) + required

    def spell(self, hint):
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if origin is list:
            return f"[{self.spell(arguments[0])}]"
        if origin is dict:
            return f"{{{self.spell(arguments[1])}}}"
        if type(None) in arguments:
            return self.spell(arguments[0])
        if dataclasses.is_dataclass(hint) or isinstance(hint, enum.EnumMeta):
            name = f"{hint.__module__.rpartition('.')[2]}.{hint.__name__}"
            self.add(name, hint)
            return name
        return TEXT_ON_THE_WIRE.get(getattr(hint, "__name__", "")) or SCALARS.get(hint, "any")


def collect():
    collector = Collector()
    for fields in BUNDLE_TYPES.values():
        for spelling in fields.values() if isinstance(fields, dict) else ():
            for name in spelling.split():
                if "." in name:
                    collector.add_named(name.strip("[]{}!"))
    for name in SERVED:
        collector.add_named(name)
    return collector.types


def generate_descriptions():
    structs = (name for name, fields in collect().items() if isinstance(fields, dict))
    return one_a_line({name: texts for name in structs if (texts := described(sdk_object(name)))}) + "\n"


def generate():
    answers = {it.answer: list(sdk_object(it.answer).__annotations__) for it in RESOURCE_TYPES.values() if it.answer}
    sdk = version("databricks-sdk")
    return f'{{"sdk":"{sdk}","types":{one_a_line(collect())},"answers":{one_a_line(answers)}}}\n'


if __name__ == "__main__":
    OUTPUT.write_text(generate(), encoding="utf-8", newline="\n")
    DESCRIPTIONS.write_text(generate_descriptions(), encoding="utf-8", newline="\n")
