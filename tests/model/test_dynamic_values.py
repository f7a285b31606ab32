import re

import pytest

from dabwright.local.engine.context import TableCommit
from dabwright.local.engine.dynamic_values import DynamicValues, finished_task_values, job_values, task_values
from dabwright.local.engine.outcomes import RunOutcome, TaskFailure
from dabwright.model.dynamic_values import (
    ANY_NAME,
    DYNAMIC_VALUE,
    OPEN,
    SINGLE_WORDS,
    VALUES,
    misspelling,
    names_in,
    secret_in,
)

RUN = {"start_time": 0, "trigger": "TABLE", "run_name": "n", "run_id": 1, "task_key": "a.b", "attempt_number": 0}


def listed(members=VALUES):
    for name, below in members.items():
        written = "`a.b`" if name == ANY_NAME else name
        if below is not OPEN:
            yield from [f"{written}.{rest}" for rest in listed(below)] if below else [written]


def filled(text):
    values = job_values(RUN, "host", {"a.b": TableCommit(86_400_000, 7)}) | task_values(RUN) | {"input": "x"}
    return DynamicValues(values, lambda key: finished_task_values(RUN, RunOutcome("SUCCESS"))).fill(text)


def hint_for(text):
    return misspelling(names_in(re.fullmatch(DYNAMIC_VALUE, text)))


def test_a_local_run_fills_every_value_that_validate_accepts():
    texts = [f"{{{{{name}}}}}" for name in (*listed(), *SINGLE_WORDS)]
    assert len(texts) > 50
    assert [text for text in texts if hint_for(text) or filled(text) == text] == []


def test_the_values_of_an_updated_table():
    assert filled("{{job.trigger.table_update.`A.b`.commit_timestamp.iso_date}}") == "1970-01-02"
    assert filled("{{job.trigger.table_update.`a.b`.version}}") == "7"
    assert filled("{{job.trigger.table_update.updated_tables}}") == '["a.b"]'
    assert filled("{{job.trigger.table_update.`other`.version}}") == ""


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("{{job.runid}}", 'did you mean "run_id"?'),
        ("{{job.id.more}}", "nothing comes after job.id."),
        ("{{job.start_time}}", "after job.start_time comes one of iso_weekday"),
        ("{{tasks.a}}", "after tasks.* comes one of run_id"),
        ("{{job.trigger.table_update.updated_table}}", 'did you mean "updated_tables"?'),
        ("{{job.trigger.table_update.`a.b`.verison}}", 'did you mean "version"?'),
    ],
)
def test_what_validate_warns_of_fails_a_local_run(text, hint):
    assert hint_for(text).startswith(hint)
    with pytest.raises(TaskFailure, match="has no value"):
        filled(text)


def test_other_text_in_braces_is_left_alone():
    assert filled("{{job}} {{ user.name }} {{secrets/a/b}}") == "{{job}} {{ user.name }} {{secrets/a/b}}"


def test_a_secret_reference_is_the_whole_value():
    assert secret_in("{{secrets/a/b}}") == ("a", "b")
    assert secret_in("{{secrets/${resources.secret_scopes.s.name}/b}}") == ("${resources.secret_scopes.s.name}", "b")
    assert not any(map(secret_in, ["x{{secrets/a/b}}", "{{ secrets/a/b }}", "{{secrets/a}}", "{{secrets/a/b}}{{c}}"]))
