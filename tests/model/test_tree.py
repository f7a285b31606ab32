"""A node changes only through its setters, and they keep its history."""

import ast
from pathlib import Path

import pytest

import dabwright
from dabwright.model.origins import BUILT_IN, Layer
from dabwright.model.tree import Node, Substitution

PACKAGE = Path(dabwright.__file__).parent
CHANGING = {
    "append",
    "clear",
    "extend",
    "insert",
    "pop",
    "popitem",
    "remove",
    "reverse",
    "setdefault",
    "sort",
    "update",
}
PRESET = Layer("preset", "tags")


def is_content(expression, aliases=()):
    """Whether it is a node's own dict or list."""
    match expression:
        case ast.Attribute(value=ast.Name("self")):
            return False
        case ast.Attribute(attr="value") | ast.Call(func=ast.Attribute(attr="entries")):
            return True
        case ast.Name(name):
            return name in aliases
    return False


def bindings(function):
    for node in ast.walk(function):
        match node:
            case ast.Assign([ast.Tuple(names)], ast.Tuple(values)):
                yield from zip(names, values, strict=False)
            case ast.Assign([name], value) | ast.AnnAssign(name, value=value) | ast.NamedExpr(name, value):
                yield name, value


def direct_changes(source):
    """mypy refuses `node.value = ...` only where it knows the type, and cannot see a change in place at all."""
    lines = set()
    for function in ast.walk(ast.parse(source)):
        if not isinstance(function, ast.FunctionDef):
            continue
        aliases = {name.id for name, value in bindings(function) if isinstance(name, ast.Name) and is_content(value)}
        for node in ast.walk(function):
            match node:
                case ast.Attribute(ctx=ast.Store()) if is_content(node):
                    lines.add(node.lineno)
                case ast.Subscript(it, ctx=ast.Store() | ast.Del()) | ast.AugAssign(it) if is_content(it, aliases):
                    lines.add(node.lineno)
                case ast.Call(ast.Attribute(it, method)) if method in CHANGING and is_content(it, aliases):
                    lines.add(node.lineno)
    return sorted(lines)


def test_only_the_tree_changes_a_nodes_value():
    sources = {file: file.read_text("utf-8") for file in PACKAGE.rglob("*.py") if file != PACKAGE / "model/tree.py"}
    found = [f"{file}:{line}" for file, text in sources.items() if ".value" in text for line in direct_changes(text)]
    assert found == [], "use a setter of Node"


@pytest.mark.parametrize(
    "change",
    [
        "node.value['a'].value = 1",
        "node.value['a'] = child",
        "del node.value['a']",
        "node.value += items",
        "node.entries('a').pop('b')",
        "fields, other = node.value, 1; fields.clear()",
    ],
)
def test_the_search_finds_a_direct_change(change):
    assert direct_changes(f"def step(node):\n    {change}") == [2]


def test_a_decision_remembers_what_it_overruled():
    tags = Node.of({"team": "a"}, BUILT_IN)
    tags.put("team", "b", PRESET).assign("c", Layer("mutator"))
    tags.remove("team", Layer("policy"))
    history = [(node.value, node.set_by.kind) for node in tags.removed["team"].history()]
    assert history == [("a", "default"), ("b", "preset"), ("c", "mutator"), (None, "policy")]


def test_rewriting_keeps_the_first_text_and_the_origin():
    node, used = Node("${var.a}/x.py", layer=PRESET), (Substitution("${var.a}", Node("src"), whole=False),)
    node.rewrite("src/x.py", used)
    node.rewrite("/Workspace/src/x.py")
    assert (node.value, node.template, node.via, node.set_by) == ("/Workspace/src/x.py", "${var.a}/x.py", used, PRESET)


def test_a_reference_gets_its_own_copy_of_a_block():
    node, target = Node("${var.size}"), Node.of({"num_workers": 2})
    node.follow(target)
    node.value["num_workers"].assign(3, PRESET)
    assert (node.definition, node.template, target.plain()) == (target, "${var.size}", {"num_workers": 2})


def test_a_node_that_moves_keeps_its_history():
    settings = Node.of({"compute_id": "a"})
    settings.put("compute_id", "b", PRESET)
    settings.rename("compute_id", "cluster_id")
    assert [node.value for node in settings.value["cluster_id"].history()] == ["a", "b"]
    assert list(settings.value) == ["cluster_id"]


def test_a_copy_can_take_the_place_of_its_twin():
    """As when a target repeats an anchor that overrides a key of its own `<<`."""
    original = Node("a")
    original.assign("b", PRESET)
    twin = original.copy()
    twin.supersede(original)
    assert original.replaced.replaced is None
    assert [node.value for node in twin.history()] == ["a", "b", "a", "b"]
