"""What a task's code shows when it is read. It is never run, and a file with no telling word in it is not parsed."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from dabwright.checks.scope import Scope, local_name
from dabwright.host.confinement import require_readable
from dabwright.host.notebooks import Cell, Code, language_of, parse_cells, run_arguments, run_target
from dabwright.model.checks import (
    INDEX_IN_CODE,
    MISSING_RUN_TARGET,
    PROXY_IN_CODE,
    TOKEN_IN_CODE,
    UNSET_VARIABLE,
    Check,
)
from dabwright.model.diagnostics import Note, did_you_mean
from dabwright.model.graph import reachable
from dabwright.model.jobs import CLUSTER_FIELDS, cluster_of
from dabwright.model.origins import Location
from dabwright.model.plain_data import JsonObject
from dabwright.model.tree import Node

_LARGEST_FILE = 10 << 20  # The workspace's own limit for a notebook.
_TOKEN_STARTS = (b"dapi", b"dose", b"ghp_", b"github_pat_", b"glpat-", b"pypi-")
_TELLING = (b"environ", b"%run", b"://", *_TOKEN_STARTS)


# A host that is written out: not one that a variable or a format string supplies.
_URL = r"""["']?(?:https?|socks5h?)://(?:[^\s/@"']{0,200}@)?+(?P<host>[A-Za-z0-9][A-Za-z0-9.-]*)(?![\w.{$%-])"""
_SETS = r"""["']?\]?\s{0,9}[=:, ]\s{0,9}[fr]?"""
_PROXY = rf"""(?i)(?:\b(?:https?|all|pip)_proxy|--proxy|\bproxy(?:_url)?|proxies\s?=\s?\{{\s?["']https?){_SETS}{_URL}"""
_INDEX = rf"(?i)(?:index[-_]url|--(?:default-)?index|pip3? install\b.{{0,200}}\s-i){_SETS}{_URL}"
_TOKEN = (
    r"\b(?P<token>(?:dapi|dose)[0-9a-f]{32}(?:-\d)?|ghp_\w{36}|github_pat_\w{60,}|glpat-[\w-]{20,}|pypi-AgE[\w-]{50,})"
    r"""|://[^\s/:@"']{0,99}:(?P<password>[^\s/@"'{}$%<>*\[\]]{8,})@[A-Za-z0-9]"""
)
_PLACEHOLDERS = ("password", "token", "secret", "xxxx", "your", "example", "redacted")
_LOOPBACK = ("localhost", "127.0.0.1")
_ADDRESSES = (
    (PROXY_IN_CODE, _PROXY, "proxy", "HTTPS_PROXY"),
    (INDEX_IN_CODE, _INDEX, "package index", "PIP_INDEX_URL"),
)


class _WrittenSetting(NamedTuple):
    check: Check
    line: int  # Within the cell, from 0.
    summary: str
    hint: str
    secret: str = ""


class CodeChecks:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._code: dict[str, Code] = {}
        self._required: dict[str, dict[str, Location]] = {}
        self._cluster_variables: dict[Node | None, set[str] | None] = {}

    def check(self, name: str, use: Node, task: Node | None) -> None:
        """Check the file that `use`, a field of the current resource, names."""
        if name not in self._required:
            self._required[name] = self._required_by(name)
        if self._required[name] and task and (known := self._variables_of(task)):
            self._check_variables(self._required[name], use, *known)

    def _required_by(self, name: str) -> dict[str, Location]:
        names = reachable([name], lambda it: filter(None, self._read(it).runs.values()))
        chain = {it: self._read(it) for it in names}
        if not any("environ[" in cell.source for code in chain.values() for cell in code.cells):
            return {}
        from dabwright.checks.required_variables import required_variables

        return required_variables(name, chain)

    def _read(self, name: str) -> Code:
        if name not in self._code:
            path = os.path.normpath(os.path.join(self._scope.bundle.sync_root, name))
            cells = _cells(path)
            runs = {cell.number: self._run_target(name, path, cell) for cell in cells if cell.magic == "run"}
            self._code[name] = Code(path, cells, runs)
            for cell in cells:
                self._check_text(path, cell)
        return self._code[name]

    def _run_target(self, name: str, path: str, cell: Cell) -> str | None:
        written = run_arguments(cell)[0]
        target = run_target(name, written)
        if target.startswith(("/", "../")) or not written:
            return None
        found = local_name(self._scope.bundle, target)
        if found is None:
            summary = f"%run names {written}, which is not in the bundle"
            hint = "a path starts at this notebook's folder."
            self._scope.bundle.report(MISSING_RUN_TARGET, summary, Location(path, cell.first_line), hint=hint)
        return found

    def _check_text(self, path: str, cell: Cell) -> None:
        if "://" not in cell.source and not any(start.decode() in cell.source for start in _TOKEN_STARTS):
            return
        bundle = self._scope.bundle
        for found in _written_settings(cell):
            place = Location(path, cell.first_line + found.line)
            if found.secret:
                bundle.file_secrets[found.secret] = "token"
            bundle.report(found.check, found.summary, place, hint=found.hint)

    def _check_variables(self, required: dict[str, Location], use: Node, names: set[str], cluster: Node | None) -> None:
        for name in (name for name in required if name not in names):
            summary = f"the code needs the environment variable {name}, which the task's compute does not set"
            advice, place = "the task is serverless: pass a parameter.", None
            if cluster:
                advice = "set it under the cluster's spark_env_vars."
                place = (cluster.get("spark_env_vars") or cluster).definition.key_location
            hint, notes = did_you_mean(name, names) or advice, [Note("it is read", required[name])]
            self._scope.report(UNSET_VARIABLE, summary, use, place, hint=hint, notes=notes)

    def _variables_of(self, task: Node) -> tuple[set[str], Node | None] | None:
        """The variables that a task's compute sets, and its cluster. None if they cannot be known."""
        names: set[str] = set()
        for entry in self._scope.resource.node.items("environment_variables"):
            if entry.text("environment_variables_key") == task.text("environment_variables_key"):
                if entry.items("spec", "files"):
                    return None
                names.update(entry.entries("spec", "variables"))
        if task.value.keys().isdisjoint(CLUSTER_FIELDS):
            return names, None
        cluster = cluster_of(self._scope.bundle, self._scope.resource, task)
        if cluster not in self._cluster_variables:
            self._cluster_variables[cluster] = _set_by(self._scope.as_launched(cluster)) if cluster else None
        own = self._cluster_variables[cluster]
        return None if own is None else (names | own, cluster)


def _cells(path: str) -> list[Cell]:
    """Nothing for a file that is not code, cannot be read, or holds nothing that the checks look for."""
    extension = os.path.splitext(path)[1].lower()
    require_readable(path)
    try:
        with open(path, "rb") as stream:
            content = stream.read(_LARGEST_FILE + 1)
    except OSError:
        return []
    if len(content) > _LARGEST_FILE or not any(word in content for word in _TELLING):
        return []
    text, language = content.decode("utf-8-sig", "replace"), language_of(extension, content)
    if language is None:
        return [Cell(1, "", "python", "", text, 1)] if extension == ".py" else []
    try:
        return parse_cells(text, language)
    except (ValueError, KeyError):
        return []


def _set_by(cluster: JsonObject | None) -> set[str] | None:
    if cluster is None or cluster.get("init_scripts") or cluster.get("docker_image"):
        return None
    variables = cluster.get("spark_env_vars") or {}
    return set(variables) if type(variables) is dict else None


def _written_settings(cell: Cell) -> Iterator[_WrittenSetting]:
    """A token counts anywhere, since a comment leaks it as well. An address counts only where it is used."""
    for number, line in enumerate(cell.source.split("\n")):
        for found in re.finditer(_TOKEN, line):
            secret = found["token"] or found["password"]
            if len(set(secret)) > 6 and not any(word in secret.lower() for word in _PLACEHOLDERS):
                summary = f"a {'token' if found['token'] else 'password'} is written into this code"
                hint = "revoke it, and read its replacement with dbutils.secrets.get."
                yield _WrittenSetting(TOKEN_IN_CODE, number, summary, hint, secret)
        if "://" not in line or cell.magic.startswith("md") or line.lstrip().startswith(("#", "//", "-- ")):
            continue
        for check, pattern, what, variable in _ADDRESSES:
            if (address := re.search(pattern, line)) and address["host"] not in _LOOPBACK:
                summary = f"the {what} {address['host']} is written into this code, which ties it to one network"
                yield _WrittenSetting(check, number, summary, f"set {variable} on the compute, and read it from there.")
