import re
import runpy
from pathlib import Path

from support.bundles import write_bundle
from support.commands import dabwright

from dabwright.checks.table import RULES
from dabwright.model import checks
from dabwright.model.schema import type_named

TOP = Path(__file__).parents[2]


def test_the_page_is_current():
    generator = runpy.run_path(str(TOP / "tools" / "generate_checks.py"))
    assert generator["PAGE"].read_text(encoding="utf-8") == generator["page"](), "run tools/generate_checks.py"


def test_no_id_is_declared_twice():
    declared = [value for value in vars(checks).values() if isinstance(value, checks.Check)]
    assert len(declared) == len(checks.CHECKS)


def test_every_check_is_imported_by_code_that_can_report_it():
    sources = (path for path in (TOP / "src").rglob("*.py") if not path.samefile(checks.__file__))
    words = {word for path in sources for word in re.findall(r"[A-Z_]{4,}", path.read_text(encoding="utf-8"))}
    assert {name for name, value in vars(checks).items() if isinstance(value, checks.Check)} - words == set()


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
