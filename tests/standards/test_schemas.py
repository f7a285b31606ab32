import pytest
import yaml
from jsonschema import Draft7Validator
from support.commands import EXAMPLES, dabwright


@pytest.fixture(scope="module")
def validators():
    names = ("databricks.yml", "dabwright.yml")
    return {name: Draft7Validator(dabwright(EXAMPLES, "schema", name).ok.json) for name in names}


class _Loader(yaml.SafeLoader):
    """Dates stay text, as they do in an editor."""


_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.construct_scalar)


def test_the_schemas_are_schemas(validators):
    for validator in validators.values():
        Draft7Validator.check_schema(validator.schema)
    assert dabwright(EXAMPLES, "bundle", "schema").json == validators["databricks.yml"].schema


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("databricks.yml", "*/databricks.yml"),
        ("databricks.yml", "*/resources/*.yml"),
        ("dabwright.yml", "*/dabwright.yml"),
    ],
)
def test_the_examples_fit(validators, name, pattern):
    paths = list(EXAMPLES.glob(pattern))
    assert paths
    for path in paths:
        validators[name].validate(yaml.load(path.read_bytes(), _Loader))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("databricks.yml", "resources: {jobs: {a: {tasks: [{task_ky: a}]}}}"),
        ("databricks.yml", "resources: {jobs: {a: {timeout_seconds: soon}}}"),
        ("databricks.yml", "resources: {jobs: {a: {schedule: {pause_status: HALTED}}}}"),
        ("dabwright.yml", "standards: {a: {for: job, required: true}}"),
        ("dabwright.yml", "waivers: [{standard: a, resources: [jobs.a]}]"),
    ],
)
def test_slips_do_not_fit(validators, name, text):
    assert not validators[name].is_valid(yaml.safe_load(text))
