"""Included `*.yml.j2` files. They are rendered once the plain files are read, and then count as included files."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

from dabwright.checks import official
from dabwright.host.git import find_work_tree
from dabwright.model.bundle import Bundle
from dabwright.model.checks import NUMBER_AS_TEXT
from dabwright.model.diagnostics import did_you_mean, failure
from dabwright.model.origins import locate
from dabwright.model.tree import Node
from dabwright.resolve import loading
from dabwright.sources.merging import merge


def add_templates(bundle: Bundle) -> None:
    names = loading.template_files(bundle)
    if not names:
        return
    declared = set(bundle.config.entries("variables"))
    for name, content in render_templates(bundle, names).items():
        # The official CLI never reads a template, so it cannot rewrite a number in one.
        with bundle.recording_errors(), bundle.ignoring(NUMBER_AS_TEXT):
            if _check_scope(bundle, content, declared):
                loading.add_included(bundle, content, name.removesuffix(".j2"))
    if not bundle.failed:
        official.check_definitions(bundle)
        for section in ("targets", "environments"):
            for name, override in (bundle.config.detach(section) or Node({})).entries().items():
                bundle.targets = {**bundle.targets, name: merge(bundle.targets[name], override, ("targets", name))}


def render_templates(bundle: Bundle, names: list[str]) -> dict[str, Node]:
    """What each template of a loaded bundle yields for the chosen target. One that fails is reported and left out."""
    from dabwright.resolve.template_names import own_names
    from dabwright.sources.templates.rendering import run_rendering

    render = partial(_render, names=names, own=own_names(bundle))
    has_python = any(Path(entry.text()).suffix == ".py" for entry in bundle.settings.items("templates", "data"))
    return run_rendering(bundle, render, has_python)


def _render(bundle: Bundle, names: list[str], own: dict[str, Any]) -> dict[str, Node]:
    from dabwright.resolve.template_names import data_names
    from dabwright.sources.templates.bundle_rules import read_template

    visible = data_names(bundle, own) | own
    boundary = find_work_tree(bundle.root) or bundle.root
    rendered = {}
    for name in names:
        with bundle.recording_errors():
            content = read_template(bundle.root / name, visible, bundle.root, boundary)
            _refuse_keys_repeated_by_loops(content)
            rendered[name] = content
    return rendered


def _refuse_keys_repeated_by_loops(content: Node) -> None:
    """Elsewhere this is a warning. In a loop it loses the work of every turn but the last."""
    for key, _, kept in content.repeated_keys:
        if (place := locate(kept)).context:
            hint = "put the loop's item in the key, or move the key out of the loop."
            raise failure("template-key", f'a loop writes the key "{key}" twice in one map', place, hint=hint)


def _check_scope(bundle: Bundle, content: Node, declared: set[str]) -> bool:
    """A template cannot change what templates see, or what has happened by the time that it is rendered."""
    targets = content.select(("targets", "*")) + content.select(("environments", "*"))
    refused = content.select(("bundle",)) + content.select(("experimental", "scripts", "preinit"))
    for path, holder in [((), content), *targets]:
        refused += [(at, node) for at, node in holder.select(("variables", "*"), path) if at[-1] in declared]
    for path, target in targets:
        refused += [found for key in ("bundle", "mode", "default") for found in target.select((key,), path)]
    for path, node in refused:
        what = f"the variable {path[-1]}" if path[-2:-1] == ("variables",) else path[-1]
        summary = f"a template cannot set {what}"
        hint = "move it to a plain YAML file: it is settled before templates are rendered."
        bundle.error("template-scope", summary, node.key_location, path=path, hint=hint)
    unknown = [(path, target) for path, target in targets if path[-1] not in bundle.targets]
    for path, target in unknown:
        hint = did_you_mean(str(path[-1]), bundle.targets) or "name it under targets in databricks.yml."
        summary = f'a template cannot add the target "{path[-1]}"'
        bundle.error("template-scope", summary, target.key_location, path=path, hint=hint)
    return not refused and not unknown
