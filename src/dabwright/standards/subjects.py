"""What a standard is for, and the places in each where its path leads."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from dabwright.model.bundle import Bundle
from dabwright.model.identity import PRINCIPAL_FIELDS
from dabwright.model.jobs import COMPUTE_FIELDS, clusters_of, tasks_of
from dabwright.model.key_paths import ItemKey
from dabwright.model.origins import Layer
from dabwright.model.outcomes import Subject
from dabwright.model.path_patterns import children_at, is_pattern
from dabwright.model.tree import KeyPath, Node, PathStep, Resource
from dabwright.policies.places import is_built_in

# A loop runs nothing itself, and the task inside it has no place in the graph.
_NOT_ON_A_LOOP = {"compute", "libraries", "max_retries", "min_retry_interval_millis", "retry_on_timeout"}
_NOT_IN_A_LOOP = frozenset(("depends_on", "run_if"))
# Blocks whose presence is a decision of its own. A standard about a field of one leaves the others alone.
_CHOICES = {
    "new_cluster",
    "autoscale",
    "schedule",
    "trigger",
    "continuous",
    "git_source",
    "file_arrival",
    "periodic",
    "table_update",
    "docker_image",
}
_WITHOUT_COMPUTE = {
    f"{kind}_task" for kind in ("for_each", "condition", "run_job", "pipeline", "sql", "dashboard", "power_bi")
}
# An item that is only a name and a value, such as a job parameter, is made to hold a default. The value's field, and
# the name's.
VALUE_FIELDS = {"default": "name", "value": "key"}
_TAGS = ("tags", "custom_tags")
_NO_LIMIT: dict[PathStep, int] = {"timeout_seconds": 0, "max_retries": -1, "autotermination_minutes": 0}
_DEPTHS = {"tasks": 1, "job_clusters": 2}  # How far inside a resource the subjects of a scope lie.
# Fields that cannot stand beside certain others.
RIVALS: dict[str, tuple[str, ...]] = {
    **{
        field: tuple(it for it in group if it != field)
        for group in (COMPUTE_FIELDS, PRINCIPAL_FIELDS)
        for field in group
    },
    "num_workers": ("autoscale",),
    "autoscale": ("num_workers",),
    "node_type_id": ("instance_pool_id",),
    "driver_node_type_id": ("instance_pool_id",),
    "instance_pool_id": ("node_type_id",),
}

# Calling the class runs Python code, which for every task of a large bundle adds up.
_subject: Callable[[tuple[Resource, KeyPath, Node, bool]], Subject] = partial(tuple.__new__, Subject)


class Subjects:
    """The subjects among some resources. Each kind is gathered once, however many standards are for it."""

    def __init__(self, bundle: Bundle, resources: Iterable[Resource]) -> None:
        self._bundle = bundle
        self.resources = list(resources)
        self._gathered: dict[str, list[Subject]] = {}

    def of(self, scopes: tuple[str, ...], path: KeyPath) -> list[Subject]:
        first, *others = (self._able_to_have(scope, path[0] if path else "") for scope in scopes)
        return sum(others, first)

    def note_change(self, path: KeyPath) -> None:
        """A fill may have added tasks or clusters."""
        if path[-1] in ("tasks", "job_clusters", "for_each_task", "task", "new_cluster"):
            self._gathered.clear()

    def _able_to_have(self, scope: str, field: PathStep) -> list[Subject]:
        if scope not in self._gathered:
            self._gathered[scope] = self._gather(scope)
        subjects = self._gathered[scope]
        if scope == "tasks" and field in COMPUTE_FIELDS:
            return [it for it in subjects if field in (own := it.node.value) or _WITHOUT_COMPUTE.isdisjoint(own)]
        if scope == "tasks" and field in _NOT_ON_A_LOOP:
            return [it for it in subjects if field in (own := it.node.value) or "for_each_task" not in own]
        if scope == "tasks" and field in _NOT_IN_A_LOOP:
            return [it for it in subjects if field in it.node.value or it.path[-1] != "task"]
        return subjects

    def _gather(self, scope: str) -> list[Subject]:
        if scope == "targets":
            return [Subject(Resource(scope, self._bundle.target, self._bundle.config), (), self._bundle.config)]
        jobs = [it for it in self.resources if it.type == "jobs"]
        if scope == "tasks":
            return [_subject((job, path, node, False)) for job in jobs for path, node in tasks_of(job)]
        if scope == "job_clusters":
            return [Subject(it.resource, it.path, it.node) for it in clusters_of(jobs)]
        return [Subject(it, it.path, it.node) for it in self.resources if it.type == scope]


def filling_order(scopes: tuple[str, ...], path: KeyPath) -> tuple[int, int]:
    """A standard may add the very tasks, clusters or blocks that another is for, so the outer ones go first."""
    depth = max(_DEPTHS.get(scope, 0) for scope in scopes)
    return depth, _start_length(path, leaving_choices=True)


def _start_length(path: KeyPath, leaving_choices: bool) -> int:
    return max((depth + 1 for depth in range(len(path)) if _must_exist(path, depth, leaving_choices)), default=0)


def _must_exist(path: KeyPath, depth: int, leaving_choices: bool) -> bool:
    step = path[depth]
    if is_pattern(step):
        return True
    if type(step) is ItemKey:
        return leaving_choices and not (depth == len(path) - 2 and path[-1] in VALUE_FIELDS)
    if type(step) is int:
        return leaving_choices
    is_kind_of_task = str(step).endswith("_task") or step == "new_cluster"
    return depth < len(path) - 1 and (is_kind_of_task or (leaving_choices and step in _CHOICES))


def descend(subjects: list[Subject], path: KeyPath, *, leaving_choices: bool) -> tuple[list[Subject], KeyPath]:
    """The nodes at the start of a path, which has to be there, and the rest of it, which a default may create.

    What nobody wrote, such as the deployer's own permission, is not among the items of a `*`.
    """
    end = _start_length(path, leaving_choices)
    for step in path[:end]:
        texts = [it for it in subjects if type(it.node.value) is str]
        references = [it._replace(cut_short=True) for it in texts if _is_reference(it.node)]
        if is_plain((step,)):
            subjects = [
                _subject((resource, (*at, step), child, False))
                for resource, at, node, _ in subjects
                if (child := node.get(step)) is not None and child.value is not None
            ]
        else:
            subjects = [
                Subject(resource, (*at, key), child)
                for resource, at, node, _ in subjects
                for key, child in children_at(node, step)
                if not is_built_in(child)
            ]
        subjects += references
    return subjects, path[end:]


def is_plain(path: KeyPath) -> bool:
    """Whether `Node.get` can follow it."""
    return not any(type(step) is ItemKey or is_pattern(step) for step in path)


def nodes_at(starts: list[Node], path: KeyPath, cut_short: set[Node]) -> list[Node | None]:
    """The node at a path below each. A reference that stands for a block on the way is given, and put in `cut_short`.

    Going a step at a time saves a call for each of a large bundle's tasks.
    """

    def child(node: Node, step: PathStep) -> Node | None:
        if _is_reference(node):
            cut_short.add(node)
            return node
        return next((found for _, found in children_at(node, step)), None)

    nodes: list[Node | None] = list(starts)
    for step in path:
        nodes = [
            None if it is None else value.get(step) if type(value := it.value) is dict else child(it, step)
            for it in nodes
        ]
    return nodes


def other_spellings(starts: list[Node], path: KeyPath) -> Iterator[tuple[int, KeyPath, Node]]:
    """Each tag whose key differs only in letter case, and a field by its old name, with the position of its start."""
    if path[-1:] == ("environment_version",):
        old = (*path[:-1], "client")
        yield from ((index, old, node) for index, node in enumerate(nodes_at(starts, old, set())) if node)
    if len(path) > 1 and path[-2] in _TAGS and type(path[-1]) is str:
        own, folded = path[-1], path[-1].lower()
        for index, tags in enumerate(nodes_at(starts, path[:-1], set())):
            if tags is not None and type(tags.value) is dict:
                for key in tags.value:
                    if key != own and key.lower() == folded:
                        yield index, (*path[:-1], key), tags.value[key]


def means_no_limit(path: KeyPath, value: object) -> bool:
    """The API reads these small numbers as "never" or "for ever", which is above any `max`."""
    return type(value) is int and _NO_LIMIT.get(path[-1]) == value


def before_prefix(node: Node) -> Node | None:
    """A naming standard is about the name that was written, not the "[dev someone] " before it."""
    written, layer = node.replaced, node.set_by
    is_prefixed = layer.kind == "mode" or layer == Layer("preset", "name_prefix")
    is_text = written is not None and type(node.value) is type(written.value) is str
    return written if written and is_text and is_prefixed and written.value in node.value else None


def is_empty(node: Node) -> bool:
    """A standard takes blank text for absent, and a map or list of nothing else. 0 and false are values."""
    value = node.value
    if type(value) is str:
        return not value or value.isspace()
    if type(value) is dict:
        return all(map(is_empty, value.values()))
    return all(map(is_empty, value)) if type(value) is list else value is None


def _is_reference(node: Node) -> bool:
    return type(node.value) is str and "${" in node.value
