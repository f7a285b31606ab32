"""Laws that hold for any standard and any job, tried on seeded draws."""

import random

import pytest
from support.standards import job, validated, write_project

from dabwright.model.rule import RULE_KINDS, Rule, VersionBound
from dabwright.model.tree import Node

WORDS = ("a", "b", "c")
LEVELS = ("CAN_VIEW", "CAN_MANAGE_RUN", "CAN_MANAGE")
FIELDS = {
    "tags.x": lambda draw: draw.choice(WORDS),
    "description": lambda draw: draw.choice(WORDS),
    "timeout_seconds": lambda draw: draw.randrange(1, 4),
    "email_notifications.on_failure": lambda draw: [f"{it}@x.org" for it in draw.sample(WORDS, draw.randint(1, 2))],
    "permissions": lambda draw: [{"group_name": it, "level": draw.choice(LEVELS)} for it in draw.sample(WORDS, 2)],
    "schedule": lambda _: {"quartz_cron_expression": "0 0 5 * * ?", "timezone_id": "UTC"},
    "continuous": lambda _: {"pause_status": "PAUSED"},
}
SEEDS = range(15)


def passes(value, **limits):
    return Rule((), Node({}), **limits).objection(value) is None


def some_jobs(draw):
    jobs = {f"j{n}": job() for n in range(6)}
    for fields in jobs.values():
        for path in draw.sample(sorted(FIELDS.keys() - {draw.choice(["schedule", "continuous"])}), 3):
            outer, _, inner = path.partition(".")
            fields[outer] = {inner: FIELDS[path](draw)} if inner else FIELDS[path](draw)
    return jobs


def some_condition(draw):
    path = draw.choice(["tags.x", "description", "timeout_seconds"])
    value = FIELDS[path](draw)
    return {path: draw.choice([value, {"required": True}, {"forbidden": True}, {"deny": [value]}])}


@pytest.mark.parametrize("seed", SEEDS)
def test_limits_agree_with_plain_sets_and_tuples(seed):
    draw = random.Random(seed)
    for _ in range(50):
        own, listed = (draw.sample(WORDS, draw.randint(1, 3)) for _ in range(2))
        assert passes(own, allow=listed) == ({*own} <= {*listed})
        assert passes(own, deny=listed) == {*own}.isdisjoint(listed)
        assert passes(own, contains=listed) == ({*own} >= {*listed})
        runtime, bound = ((draw.randint(8, 11), draw.randint(0, 11)) for _ in range(2))
        text, limit = "{}.{}.x-scala2.12".format(*runtime), VersionBound("{}.{}".format(*bound))
        assert (passes(text, min=limit), passes(text, max=limit)) == (runtime >= bound, runtime <= bound)


@pytest.mark.parametrize(
    "kind", [it for it in RULE_KINDS.values() if it.test and it.takes != "flag"], ids=lambda it: it.key
)
def test_an_unknown_value_neither_passes_nor_fails(kind):
    limit = {"value": "a", "items": ["a"], "pattern": ".*", "bound": 1}[kind.takes]
    objection = Rule((), Node({}), **{kind.key: limit}).objection("${var.id}")
    assert (objection.certain, kind.demands.split()[0] in objection.summary("it", "the standard")) == (False, True)


@pytest.mark.parametrize("seed", SEEDS)
def test_when_and_unless_split_the_jobs_between_them(tmp_path, seed):
    draw = random.Random(seed)
    jobs, condition = some_jobs(draw), some_condition(draw) | some_condition(draw)
    standards = {it: {"for": "jobs", "path": "name", "forbidden": True, it: condition} for it in ("when", "unless")}
    outcomes = validated(write_project(tmp_path, jobs, {"standards": standards})).standards
    assert sorted(touch.resource.key for it in outcomes for touch in it.touches()) == sorted(jobs)


@pytest.mark.parametrize("seed", SEEDS)
def test_filling_keeps_what_is_set_keeps_jobs_valid_and_is_done_in_one_go(tmp_path, seed):
    draw = random.Random(seed)
    jobs, standards = some_jobs(draw), {}
    for number, path in enumerate(draw.sample(sorted(FIELDS), 5)):
        value = FIELDS[path](draw)
        rule = draw.choice(["default", "add"] if type(value) is list else ["default", "fixed"])
        standards[f"s{number}"] = {"for": "jobs", "path": path, rule: value, "severity": "warning"}
    before = validated(write_project(tmp_path, jobs))
    after = validated(write_project(tmp_path, jobs, {"standards": standards}))
    assert {it.paths for it in after.errors} == {it.paths for it in before.errors}
    for key, fields in jobs.items():
        filled = after.config.get("resources", "jobs", key)
        owners = [it for it in filled.items("permissions") if it.text("level") == "IS_OWNER"]
        assert len(owners) == bool(filled.items("permissions"))
        for path, node in Node.of({it: fields[it] for it in fields.keys() - {"tasks", "permissions"}}).walk():
            assert type(node.value) in (dict, list) or filled.read(*path) == node.value
    assert validated(write_project(tmp_path, after.jobs, {"standards": standards})).jobs == after.jobs
