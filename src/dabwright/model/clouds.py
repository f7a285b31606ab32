"""Which cloud a workspace is on, how that cloud names its machines, and which characters it allows in tags."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from typing import Literal

Cloud = Literal["aws", "azure", "gcp"]
_DOMAINS: dict[str, Cloud] = {
    ".azuredatabricks.net": "azure",
    ".databricks.azure.us": "azure",
    ".databricks.azure.cn": "azure",
    ".gcp.databricks.com": "gcp",
    ".cloud.databricks.com": "aws",
    ".cloud.databricks.us": "aws",
}


def cloud_of(host: str) -> Cloud | None:
    name = host.lower().rpartition("//")[2].partition("/")[0].partition(":")[0].partition("?")[0]
    return next((cloud for domain, cloud in _DOMAINS.items() if name.endswith(domain)), None)


def without_accents(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))


def as_cloud_tag(text: str, cloud: Cloud | None, *, is_key: bool = False) -> str:
    """Replace each character that the cloud forbids. An unknown cloud is taken for AWS, as the official CLI does."""
    if cloud == "azure":
        return "".join("_" if c > "\xff" or (is_key and c in "<>*&%;\\/+?") else c for c in text)
    text = without_accents(text)
    if cloud == "gcp":
        return re.sub(r"[^-A-Za-z0-9_.]", "_", text).strip("-_.")
    return "".join(c if c <= "\xff" and (c.isalnum() or c.isspace() or c in "+-=.:/@") else "_" for c in text)


_NAMES: dict[Cloud, str] = {
    "azure": r"Standard_\w+",
    "aws": r"[a-z][a-z0-9-]*\.[a-z0-9-]+",
    "gcp": r"[a-z]\d[a-z]?-[\w-]+",
}


@lru_cache(maxsize=256)
def cloud_of_node_type(name: str) -> Cloud | None:
    return next((cloud for cloud, pattern in _NAMES.items() if re.fullmatch(pattern, name)), None)
