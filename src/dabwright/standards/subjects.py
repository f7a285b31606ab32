"""What a standard is for, and the places in each where its path leads."""

from __future__ import annotations

from collections.abc import Iterable

from dabwright.model.identity import PRINCIPAL_FIELDS
from dabwright.model.jobs import COMPUTE_FIELDS, clusters_of, tasks_of
from dabwright.model.outcomes import Subject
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


class Subjects:
    """The subjects among some resources. Each kind is gathered once, however many standards are for it."""

    def __init__(self, resources: Iterable[Resource]) -> None:
        self._resources = list(resources)
        self._gathered: dict[str, list[Subject]] = {}
        self._below: dict[tuple[str, KeyPath], list[Subject]] = {}

    def reached(
        self, scopes: tuple[str, ...], path: KeyPath, *, leaving_choices: bool
    ) -> tuple[list[Subject], KeyPath]:
        """The nodes at the start of a path, which has to be there, and the rest of it, which a default may create."""
        end = _start_length(path, leaving_choices)
        found: list[Subject] = []
        for scope in scopes:
            if end and (scope, path[:end]) not in self._below:
                self._below[scope, path[:end]] = _descend(self._able_to_have(scope, path[0]), path[:end])
            found += self._below[scope, path[:end]] if end else self._able_to_have(scope, path[0] if path else "")
        return found, path[end:]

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
        jobs = [it for it in self._resources if it.type == "jobs"]
        if scope == "tasks":
            return [Subject(job, path, node) for job in jobs for path, node in tasks_of(job)]
        if scope == "job_clusters":
            return [Subject(it.resource, it.path, it.node) for it in clusters_of(jobs)]
        return [Subject(it, it.path, it.node) for it in self._resources if it.type == scope]


def filling_order(scopes: tuple[str, ...], path: KeyPath) -> tuple[int, int]:
    """A standard may add the very tasks, clusters or blocks that another is for, so the outer ones go first."""
    depth = max(_DEPTHS.get(scope, 0) for scope in scopes)
    return depth, _start_length(path, leaving_choices=True)


def _start_length(path: KeyPath, leaving_choices: bool) -> int:
    return max((depth + 1 for depth in range(len(path)) if _must_exist(path, depth, leaving_choices)), default=0)


def _must_exist(path: KeyPath, depth: int, leaving_choices: bool) -> bool:
    step = path[depth]
    if step == "*" or type(step) is int:
        return step == "*" or leaving_choices
    is_kind_of_task = str(step).endswith("_task") or step == "new_cluster"
    return depth < len(path) - 1 and (is_kind_of_task or (leaving_choices and step in _CHOICES))


def _descend(subjects: list[Subject], start: KeyPath) -> list[Subject]:
    """What nobody wrote, such as the deployer's own permission, is not among the items of a `*`."""
    for step in start:
        if step != "*":
            subjects = [
                Subject(resource, (*path, step), child)
                for resource, path, node in subjects
                if (child := node.get(step)) is not None and child.value is not None
            ]
        else:
            subjects = [
                Subject(resource, (*path, key), child)
                for resource, path, node in subjects
                for key, child in (node.children())
                if not is_built_in(child)
            ]
    return subjects


def nodes_at(subjects: list[Subject], path: KeyPath) -> list[Node | None]:
    """`Node.get` for each subject. Going a step at a time saves a call for each of a large bundle's tasks."""
    nodes: list[Node | None] = [subject.node for subject in subjects]
    for step in path:
        nodes = [node and (node.value.get(step) if type(node.value) is dict else node.get(step)) for node in nodes]
    return nodes


def is_empty(node: Node) -> bool:
    """Nothing is sent for these, so a standard takes them for absent. 0 and false are values."""
    value = node.value
    if type(value) is dict:
        return all(map(is_empty, value.values()))
    return not value and type(value) not in (int, float, bool)
