"""Configuration that cannot be resolved is refused at the line to edit, which `# <-` marks."""

import pytest
from support.bundles import USER, write_bundle
from support.commands import NOTEBOOK

from dabwright import Project

FILES = {
    "a.py": NOTEBOOK,
    "notes.txt": "",
    "more.yml": "resources: {jobs: {etl: {name: other}}}",
    "list.json": "[]",
    "refers.json": '{"query_lines": ["${var.a}"]}',
}
ALERT = "resources:\n  alerts:\n    it:\n      display_name: a\n      warehouse_id: b\n"
SPACE = "resources:\n  genie_spaces:\n    it:\n      title: a\n      warehouse_id: b\n"
VOLUME = "resources:\n  volumes:\n    it: {catalog_name: a, schema_name: b, name: c"

CASES = [
    ("artifact", "is empty", "artifacts:\n  tool: # <-"),
    ("artifact", "produces nothing", "artifacts:\n  tool: {type: jar} # <-"),
    ("missing-file", "folder gone not found", "artifacts:\n  tool:\n    type: whl\n    path: gone # <-"),
    ("missing-file", "*.jar matches no file", "artifacts:\n  tool:\n    files:\n      - source: '*.jar' # <-"),
    ("read-only", "volume_path is computed", f"{VOLUME},\n      volume_path: /Volumes/x}} # <-"),
    ("unknown-reference", "does not exist", f"{VOLUME},\n      comment: '${{resources.volumes.b.volume_path}}'}} # <-"),
    ("inlined-file", "not a space's definition", f"{SPACE}      serialized_space: 7 # <-"),
    ("inlined-file", "both file_path and", f"{SPACE}      file_path: list.json\n      serialized_space: '{{}}' # <-"),
    ("missing-file", "gone.json not found", f"{SPACE}      file_path: gone.json # <-"),
    ("inlined-file", "beside file_path", f"{ALERT}      file_path: list.json\n      query_text: a # <-"),
    ("inlined-file", "must hold a JSON object", f"{ALERT}      file_path: list.json # <-"),
    ("inlined-file", "cannot hold ${...}", f"{ALERT}      file_path: refers.json # <-"),
    ("include", "a relative path", "include:\n  - /etc/more.yml # <-"),
    ("include", "notes.txt", "include:\n  - '*.txt' # <-"),
    ("duplicate-key", "etl", "include: [more.yml]\nresources:\n  jobs:\n    etl: {name: etl} # <-"),
    (
        "wrong-file-kind",
        "not a folder",
        "resources:\n  apps:\n    it:\n      name: it\n      source_code_path: a.py # <-",
    ),
    ("format", "is not a", "resources:\n  postgres_projects:\n    it:\n      history_retention_duration: soon # <-"),
    ("preset", "not a pause status", "presets:\n  trigger_pause_status: paused # <-"),
    ("permission-level", "not a level", "permissions:\n  - group_name: users # <-"),
    ("permission-level", "not a level", "permissions:\n  - group_name: users\n    level: IS_OWNER # <-"),
    ("python", "no longer supported", "experimental:\n  pydabs: {enabled: true} # <-"),
    ("python", "both python and", "python: {mutators: ['a:b']}\nexperimental:\n  python: {mutators: ['a:c']} # <-"),
    ("empty-resource", "must be a map", "resources:\n  jobs:\n    a: {name: a}\n    b: ${resources.jobs.a.id} # <-"),
    (
        "served-models",
        "cannot have both",
        "resources:\n  model_serving_endpoints:\n    it:\n      config:\n        served_entities: [{name: a}]\n"
        "        served_models: [{name: b}] # <-",
    ),
    ("sync-path", "above the top", f"sync:\n  paths:\n    - {'../' * 40}a # <-"),
    ("sync-path", "outside the Git repository", "sync:\n  paths: [..] # <-"),
    ("targets", "both targets and environments", "targets: {a: {}}\nenvironments: {b: {}} # <-"),
    ("variable", "cannot set a complex", "variables:\n  given: {type: complex, default: {a: b}} # <-"),
    ("lookup", "exactly one", "variables:\n  a:\n    lookup: {cluster: a, job: b} # <-"),
    ("lookup", "cannot depend", "variables:\n  a:\n    lookup: {job: '${resources.jobs.a.id}'} # <-"),
    ("volume-path", "cannot be in a volume", "workspace:\n  file_path: /Volumes/a/b/c # <-"),
    ("volume-path", "does not name a volume", "workspace:\n  artifact_path: /Volumes/a/b/ # <-"),
    (
        "unknown-reference",
        "itself a reference",
        "variables:\n  a: {type: complex, default: {b: c}}\n  d: {type: complex, default: '${var.a}'}\n"
        "  e: {default: '${var.d.b}'} # <-",
    ),
]


def errors(root, text, files=None, **options):
    write_bundle(root, text, {**FILES, ".git/HEAD": "ref: refs/heads/main\n", **(files or {})})
    with Project(root, offline=True, user=USER, ignore=["preflight"], **options) as project:
        return [it for it in project.validate().diagnostics if it.severity == "error"]


@pytest.mark.parametrize(("id", "words", "text"), CASES, ids=[f"{id}: {words}" for id, words, _ in CASES])
def test_refusal(id, words, text, tmp_path, monkeypatch):
    monkeypatch.setenv("BUNDLE_VAR_given", "text")
    [line] = [number for number, it in enumerate(text.splitlines(), 3) if it.endswith("# <-")]
    [error] = {it.summary: it for it in errors(tmp_path, text)}.values()
    assert (error.id, words in error.summary) == (id, True), error
    assert line in [at.line for at in error.locations if at.file.endswith("databricks.yml")]


def test_a_misspelt_variable_gets_its_nearest_name(tmp_path):
    declared = "variables: {catalog: {default: main}}\n"
    [in_a_file] = errors(tmp_path, declared + "resources: {jobs: {a: {name: '${var.catlog}'}}}")
    [in_a_flag] = errors(tmp_path, declared, variables={"catlog": "x"})
    assert (in_a_file.hint, in_a_flag.hint) == ('did you mean "catalog"?',) * 2


@pytest.mark.parametrize(
    ("content", "words"), [("[]", "must hold an object"), ('{"a": [1]}', "not complex"), ('{"b": 1}', "is complex")]
)
def test_a_file_of_overrides_that_does_not_fit(tmp_path, content, words):
    text = "variables: {a: {default: x}, b: {type: complex, default: {}}}"
    [error] = errors(tmp_path, text, {".databricks/bundle/default/variable-overrides.json": content})
    assert words in error.summary


def test_two_root_files(tmp_path):
    [error] = errors(tmp_path, "", {"databricks.yaml": "bundle: {name: other}"})
    assert "databricks.yml and databricks.yaml" in error.summary
