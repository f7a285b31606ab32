import runpy
from pathlib import Path

from support.bundles import write_bundle
from support.commands import dabwright, dabwright_process

from dabwright.checks.table import RULES
from dabwright.model.schema import type_named
from dabwright.reports.catalogue import all_checks

TOP = Path(__file__).parents[2]


def test_the_page_is_current():
    generator = runpy.run_path(str(TOP / "tools" / "generate_checks.py"))
    assert generator["PAGE"].read_text(encoding="utf-8") == generator["page"](), "run tools/generate_checks.py"


def test_no_id_is_declared_twice():
    sources = (path.read_text(encoding="utf-8") for path in (TOP / "src").rglob("*.py") if path.name != "catalogue.py")
    assert sum(text.count(" = Check(") for text in sources) == len(all_checks())


def test_every_row_of_the_rule_table_names_a_place_in_the_schema():
    for place in RULES:
        name, _, field = place.partition(":")
        fields = type_named(name).fields
        assert field in fields if field else fields, place


def test_a_misspelt_id_is_an_error_with_a_suggestion(tmp_path):
    root = write_bundle(tmp_path, "", {"dabwright.yml": "severity:\n  spot-drivr: error\n"})
    result = dabwright(root, "validate", "--ignore", "task-cycel")
    assert result.status == 1
    assert 'did you mean "task-cycle"?' in result.stderr
    assert 'did you mean "spot-driver"?' in result.stderr
    assert "dabwright.yml:2:3" in result.stderr


def test_an_id_whose_module_has_not_run_is_known(tmp_path):
    assert dabwright_process(write_bundle(tmp_path, ""), "validate", "--ignore", "token-in-code").status == 0
