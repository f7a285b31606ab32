"""Plain data to YAML that reads back as the same data, here and in any other YAML reader."""

from __future__ import annotations

from typing import Any

import yaml

from dabwright.model.scalars import read_plain

_NO_WRAPPING = 1_000_000


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)  # Indent lists under their key, as people do.

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # PyYAML quotes what YAML 1.1 would misread, but not what only a bundle would, such as 1e3 or 0123.
        if not isinstance(read_plain(data), str) or any(line_break in data for line_break in "\x85\u2028\u2029"):
            style = '"'
        else:
            style = "|" if "\n" in data else ""
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def dump_yaml(data: Any) -> str:
    """Block style, with keys in the order given."""
    text = yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_NO_WRAPPING)
    return text.removesuffix("...\n") if text.endswith("\n...\n") else text
