"""Repairing a value in one target alone, where its line also serves targets that are to keep it."""

from __future__ import annotations

from typing import NamedTuple

from dabwright.adopt.repairs import Repair
from dabwright.editing.file_edits import FileEdits, Spot
from dabwright.editing.yaml_editor import LeftAlone
from dabwright.model.bundle import Bundle
from dabwright.model.key_paths import ItemKey
from dabwright.model.list_keys import merging_lists
from dabwright.model.path_patterns import named_steps, select
from dabwright.model.tree import KeyPath


class Override(NamedTuple):
    target: Spot  # Where the target is declared.
    path: KeyPath  # From the target. In a list, an item is named by its key.
    value: object

    @staticmethod
    def of(bundle: Bundle, repair: Repair, edits: FileEdits) -> Override:
        """Raises `LeftAlone` for what a target cannot replace."""
        path, declared = _path_in_target(bundle, repair), bundle.targets[bundle.target].key_location
        # A target's list is added to the inherited one, and its 0, false or "" counts as not set.
        is_replaced = repair.value and type(repair.value) not in (dict, list)
        items = [depth for depth, step in enumerate(path) if type(step) is not str]
        is_keyed = items == [4] and type(path[4]) is ItemKey and _key_field(path)
        if not (is_replaced and declared and path[0] in ("resources", "variables") and (is_keyed or not items)):
            raise LeftAlone("other targets share this line, and no override can replace it. Give it a variable")
        return Override(edits.spot_at(declared, is_key=True), path, repair.value)

    def make(self, edits: FileEdits) -> None:
        editor, path = edits.editor(self.target.file), self.path
        if path[4:] and type(path[4]) is ItemKey:
            editor.set_in_item((*self.target.path, *path[:4]), _key_field(path), str(path[4]), path[5:], self.value)
        else:
            editor.set((*self.target.path, *path), self.value)


def shares_line(bundle: Bundle, repair: Repair, other: Bundle) -> bool:
    """Whether another target takes its value at that place from the same line."""
    path = _path_in_target(bundle, repair)
    path = (*path, "default") if path[0] == "variables" else path
    is_referred_to = repair.spot.is_in_variable and path[0] != "variables"
    own, others = (
        [(node.definition if is_referred_to else node).location for _, node in select(it.config, path)]
        for it in (bundle, other)
    )
    return bool(own) and own == others


def _path_in_target(bundle: Bundle, repair: Repair) -> KeyPath:
    written = repair.spot.path
    if written[:1] == ("variables",) and written[2:] == ("default",):
        return written[:2]
    return named_steps(bundle.config, repair.resolved_path)


def _key_field(path: KeyPath) -> str:
    keyed = merging_lists(str(path[1])).get(str(path[3]))
    return keyed.key if keyed and keyed.merges == "fields" else ""
