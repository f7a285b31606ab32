import csv
import json
import shutil
from collections import defaultdict
from datetime import date
from decimal import Decimal, InvalidOperation

import pytest
from support.commands import EXAMPLES, dabwright


@pytest.fixture
def orders(tmp_path):
    return shutil.copytree(EXAMPLES / "orders", tmp_path / "orders", ignore=shutil.ignore_patterns(".*"))


def expected_gold(folder):
    """The same sums from the same files, with no Spark."""
    latest = {}
    rows = [row for file in folder.glob("*.csv") for row in csv.DictReader(file.read_text().splitlines())]
    for row in sorted(rows, key=lambda row: row["updated_at"]):
        try:
            amount = int(row["quantity"]) * Decimal(row["unit_price"])
            latest[int(row["order_id"])] = date.fromisoformat(row["ordered_on"]), row["country"].strip().upper(), amount
        except (ValueError, InvalidOperation):
            continue
    amounts = defaultdict(list)
    for day, country, amount in latest.values():
        amounts[str(day), country].append(amount)
    return [[*key, str(len(values)), str(sum(values))] for key, values in sorted(amounts.items())]


def test_bronze_leads_to_the_right_gold_rows(shared_spark, orders, monkeypatch):
    monkeypatch.setenv("BUNDLE_VAR_catalog", "orders_test")  # The manual's test has loaded the same files into its own.
    assert dabwright(orders, "deploy", "--local").ok
    run = dabwright(orders, "run", "bronze", "--local", "--follow-triggers").ok
    printed = run.stdout + run.stderr
    gold = [[cell.strip() for cell in line.split("|")[1:-1]] for line in printed.splitlines() if "|2026" in line]
    assert gold == expected_gold(orders / "data")
    # Order 1001 was corrected to 3 x 19.99, and 1003 is 5 x 3.50.
    assert ["2026-03-02", "NL", "2", "77.47"] in gold
    assert "Kept 9 orders, and set aside 4 rows." in printed


@pytest.mark.parametrize("target", ["dev", "acc", "prd"])
def test_presets_and_mutators_fill_in_only_what_is_missing(orders, target):
    jobs = dabwright(orders, "validate", "--strict", "-t", target, "-o", "json").ok.json["resources"]["jobs"]
    assert {(job["tags"]["project"], job["tags"]["environment"]) for job in jobs.values()} == {("orders", target)}
    filled = {
        key: (job["email_notifications"]["on_failure"], job["environments"][0]["spec"]["environment_version"])
        for key, job in jobs.items()
    }
    standard = (["orders-team@example.com"], "6")
    assert filled == {"bronze": standard, "silver": standard, "gold": (["finance-analytics@example.com"], "5")}


def test_a_job_with_no_owner_is_refused(orders):
    (orders / "resources" / "extra.yml").write_text(json.dumps({"resources": {"jobs": {"extra": {"name": "extra"}}}}))
    result = dabwright(orders, "validate")
    assert result.status == 1
    assert "every job needs an owner tag" in " ".join(result.stderr.split())
