import json

import pytest

from dabwright.model.diagnostics import DabwrightError
from dabwright.model.stored import Damaged, StoredFormat

FORMAT = StoredFormat(
    2,
    "damaged",
    "delete it.",
    "unknown",
    migrations={0: lambda names: {"names": names}, 1: lambda old: {"keys": old["names"]}},
)


def keys_in(content):
    with FORMAT.reading(content, "keys.json") as stored:
        return stored["keys"]


@pytest.mark.parametrize(
    "content",
    [
        '["é"]',
        '{"version": 1, "names": ["é"]}',
        FORMAT.encode({"keys": ["é"]}),
        FORMAT.encode({"keys": ["é"]}, readable=True),
    ],
)
def test_every_version_is_read_as_the_newest(content):
    assert keys_in(content) == ["é"]


@pytest.mark.parametrize(
    "content", ["", "{", b"\xff", '{"version": 2}', '{"version": 1}', '{"version": []}', "[" * 99_999], ids=range(7)
)
def test_a_wrong_shape_is_damage(content):
    with pytest.raises(Damaged, match=r"keys\.json is damaged"):
        keys_in(content)


def test_a_newer_version_is_not_taken_for_damage():
    with pytest.raises(DabwrightError, match="has version 3, and this dabwright reads up to 2") as raised:
        keys_in(json.dumps({"version": 3, "keys": []}))
    assert not isinstance(raised.value, Damaged)
