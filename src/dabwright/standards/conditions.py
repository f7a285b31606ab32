"""`when` and `unless`: which subjects a standard applies to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from dabwright.model.outcomes import Subject
from dabwright.model.path_patterns import children_at
from dabwright.model.rule import Rule
from dabwright.model.tree import KeyPath, Node
from dabwright.policies.places import comes_from_identity, is_built_in
from dabwright.standards.definition import Clause
from dabwright.standards.subjects import before_prefix, is_empty, is_plain, nodes_at, other_spellings

Answer = bool | None  # None if it rests on what is not known yet.


class Condition(NamedTuple):
    clause: Clause
    rule: Rule


class Chosen(NamedTuple):
    subjects: list[Subject]
    doubted: dict[KeyPath, Clause]  # Those of them that it may not apply to, each with the condition in doubt.


def choose(subjects: list[Subject], conditions: Sequence[Condition], *, assumed_user: bool) -> Chosen:
    doubted: dict[KeyPath, Clause] = {}
    for condition in (it for it in conditions if it.clause.section == "when"):
        subjects = _meeting(subjects, condition, doubted, assumed_user)
    if exemptions := [it for it in conditions if it.clause.section == "unless"]:
        exempt, perhaps = subjects, dict[KeyPath, Clause]()
        for condition in exemptions:
            exempt = _meeting(exempt, condition, perhaps, assumed_user)
        doubted |= {it.path: perhaps[it.path] for it in exempt if it.path in perhaps}
        if certain := {it.node for it in exempt if it.path not in perhaps}:
            subjects = [it for it in subjects if it.node not in certain]
    return Chosen(subjects, {it.path: doubted[it.path] for it in subjects if it.path in doubted} if doubted else {})


def _meeting(
    subjects: list[Subject], condition: Condition, doubted: dict[KeyPath, Clause], assumed_user: bool
) -> list[Subject]:
    clause = condition.clause
    if clause.of_job:
        jobs = list(dict.fromkeys(it.resource.node for it in subjects))
        by_job = dict(zip(jobs, _answers(jobs, condition, assumed_user), strict=True))
        if all(by_job.values()):
            return subjects
        answers = [by_job[it.resource.node] for it in subjects]
    else:
        answers = _answers([it.node for it in subjects], condition, assumed_user)
    if all(answers):
        return subjects
    if None in answers:
        doubted.update((it.path, clause) for it, answer in zip(subjects, answers, strict=True) if answer is None)
    return [it for it, answer in zip(subjects, answers, strict=True) if answer is not False]


def _answers(starts: list[Node], condition: Condition, assumed_user: bool) -> list[Answer]:
    """An unset field meets only `forbidden`. A built-in default has its value, but does not count as set."""
    (clause, rule), known = condition, dict[object, Answer]()
    path, if_unset, is_limited = clause.path, rule.forbidden, bool(rule.value_limits)
    asks_if_set = rule.required or rule.forbidden

    def answer(node: Node) -> Answer:
        node = (node.replaced and before_prefix(node)) or node
        value = node.value
        if is_empty(node):
            return if_unset
        if asks_if_set and is_built_in(node):
            return if_unset
        if not is_limited:
            return not if_unset
        if assumed_user and node.via and comes_from_identity(node):
            return None
        key = repr(node.plain()) if type(value) in (dict, list) else value
        if key not in known:
            objection = rule.objection(node.plain())
            known[key] = objection is None or (False if objection.certain else None)
        return known[key]

    def of_several(nodes: list[Node]) -> Answer:
        """One place that meets it is enough, and `forbidden` needs all."""
        answers = {None if node in cut_short else answer(node) for node in nodes}
        return (not if_unset) if (not if_unset) in answers else None if None in answers else if_unset

    cut_short: set[Node] = set()  # References that stand for a block on the way.
    if not is_plain(path):
        return [of_several(_places(start, path, cut_short)) for start in starts]
    nodes = nodes_at(starts, path, cut_short)
    if clause.section == "when" and not all(nodes):
        for index, _, variant in other_spellings(starts, path):
            nodes[index] = nodes[index] or variant
    texts: dict[str, Answer] = {}  # Most subjects share a few, straight from a file.
    answers: list[Answer] = []
    for node in nodes:
        if node is None:
            answers.append(if_unset)
        elif node in cut_short:
            answers.append(None)
        elif type(text := node.value) is not str or node.layer or node.via:
            answers.append(answer(node))
        else:
            answers.append(texts[text] if text in texts else texts.setdefault(text, answer(node)))
    return answers


def _places(start: Node, path: KeyPath, cut_short: set[Node]) -> list[Node]:
    nodes = [start]
    for step in path:
        references = [node for node in nodes if "${" in node.text()]
        cut_short.update(references)
        nodes = [*references, *(child for node in nodes for _, child in children_at(node, step))]
    return nodes
