"""`build`, from top to bottom."""

from __future__ import annotations

import json
import os
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from dabwright.host.console import Console
from dabwright.host.files import noting_reads, relative_path, replace_file
from dabwright.host.git import find_checkout
from dabwright.host.patterns import expand_glob
from dabwright.model.bundle import Bundle, Unpacked
from dabwright.model.diagnostics import DabwrightError, failure
from dabwright.model.plain_data import JsonObject
from dabwright.model.wording import counted, listed
from dabwright.release import contents
from dabwright.release.archive import MANIFEST, PACKAGES, Manifest, TargetFiles, member_name, open_archive
from dabwright.resolve.variables import given_names
from dabwright.standards.settings import extended_packages
from dabwright.sync.builds import build_artifacts
from dabwright.sync.local_files import Stamp, file_digest

# Resolves a target offline, in the checkout or as it was unpacked. It raises for an error.
Resolve = Callable[[str, Unpacked | None], Bundle]


class Built(NamedTuple):
    file: Path
    id: str
    targets: list[str]
    builds: int  # How many of the targets build differently.
    commit: str

    def as_text(self) -> str:
        what = f"{listed(self.targets)} ({counted(self.builds, 'distinct build')})"
        return f"Wrote {self.file}: archive {self.id}, for {what}"

    def as_json(self) -> JsonObject:
        return {"version": 1, **self._asdict(), "file": str(self.file)}


class _Taken(NamedTuple):
    """One target, just after its build."""

    bundle: Bundle
    digests: dict[Path, str]
    executable: list[Path]
    folders: list[Path]
    synced: list[str]


def build(
    targets: Sequence[str], default: str, resolve: Resolve, read: set[Path], out: Path, console: Console
) -> Built:
    """`read` has the files read so far. `out` is replaced only by an archive from which each target resolves."""
    out = Path(os.path.abspath(out))
    out.parent.mkdir(parents=True, exist_ok=True)
    with noting_reads() as again:
        bundles = sorted((resolve(name, None) for name in targets), key=_recipe)
    read = read | again
    groups = [list(group) for _, group in groupby(bundles, _recipe)]
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, out.name)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            taken = []
            for group in groups:
                before = _outputs(group[0])
                for bundle in group:
                    if len(bundles) > 1 and any(_hooks(bundle, "preinit", "postinit")):
                        bundle = resolve(bundle.target, None)  # Another target's hooks may have rewritten files.
                    if bundle.target == group[0].target:
                        build_artifacts(bundle, console)
                    taken.append(_take(bundle, read, archive, out))
                # A pattern such as dist/*.whl would give this build's files to the next one too.
                for file, stamp in _outputs(group[0]).items() if group is not groups[-1] else ():
                    if before.get(file) != stamp:
                        file.unlink()
            manifest = _manifest(taken, default)
            archive.writestr(MANIFEST, manifest.encode())
        _prove(draft, resolve)
        _publish(draft, out)
    return Built(out, manifest.id, list(targets), len(groups), manifest.git["commit"])


def _recipe(bundle: Bundle) -> str:
    return json.dumps([bundle.config.read("artifacts"), _hooks(bundle, "prebuild", "postbuild")], sort_keys=True)


def _hooks(bundle: Bundle, *names: str) -> list[str]:
    return [bundle.config.text("experimental", "scripts", name) for name in names]


def _outputs(bundle: Bundle) -> dict[Path, Stamp]:
    built = (it for it in bundle.config.entries("artifacts").values() if it.text("build"))
    patterns = [file.text("source") for artifact in built for file in artifact.items("files")]
    files = (bundle.root / name for pattern in patterns for name in expand_glob(bundle.root, pattern))
    return {file: Stamp.of(file) for file in files if file.is_file()}


def _take(bundle: Bundle, read: Iterable[Path], archive: zipfile.ZipFile, out: Path) -> _Taken:
    synced, secrets = contents.synced_files(bundle, out), contents.outside_secrets(bundle)
    files = [*(bundle.sync_root / it for it in synced), *read, *contents.supporting_files(bundle)]
    digests, stored = {}, set(archive.namelist())
    for file in sorted({Path(os.path.abspath(it)) for it in (*files, *contents.built_files(bundle))}):
        if ".databricks" in Path(relative_path(file, bundle.root)).parts:  # Such as the overrides of variables.
            continue
        contents.require_no_secret(file, secrets, bundle.root)
        digests[file] = file_digest(file)
        if (name := member_name(digests[file])) not in stored:
            archive.write(file, name)
            stored.add(name)
    executable = [file for file in digests if file.stat().st_mode & 0o100]
    return _Taken(bundle, digests, executable, list(contents.needed_folders(bundle)), synced)


def _manifest(taken: list[_Taken], default: str) -> Manifest:
    first = taken[0].bundle
    packages = extended_packages(first)

    def in_package(file: Path) -> str:
        names = (f"{PACKAGES}/{name}/{relative_path(file, it)}" for it, name in packages if file.is_relative_to(it))
        return next(names, "")

    own = (file.parent for it in taken for file in it.digests if not in_package(file))
    top = Path(os.path.commonpath([first.repository or first.root, *(it.bundle.sync_root for it in taken), *own]))

    def names(files: Iterable[Path]) -> list[tuple[str, Path]]:
        """A package may also be one of the repository's own folders."""
        inside = [(relative_path(file, top), file) for file in files if file.is_relative_to(top)]
        return inside + [(name, file) for file in files if (name := in_package(file))]

    targets = {
        it.bundle.target: TargetFiles(
            {name: it.digests[file] for name, file in names(it.digests)},
            [name for name, _ in names(it.executable)],
            [name for name, _ in names(it.folders)],
            it.synced,
            given_names(it.bundle),
        )
        for it in taken
    }
    checkout = find_checkout(first.root)
    git = {key: getattr(checkout, key, "") for key in ("branch", "commit", "origin_url")}
    return Manifest(first.name, relative_path(first.root, top), time.time_ns(), git, default, targets)


def _prove(draft: Path, resolve: Resolve) -> None:
    with open_archive(draft) as archive:
        for target in archive.manifest.targets:
            with tempfile.TemporaryDirectory() as top, noting_reads() as read:
                try:
                    bundle = resolve(target, archive.unpack(target, Path(top)))
                    needed = [*read, *contents.built_files(bundle)]
                except DabwrightError as error:
                    hint = "it needs a file that is neither configuration nor synced: add that to sync.include."
                    summary = f"target {target} cannot be deployed from the archive alone"
                    raise failure("archive-incomplete", summary, detail=str(error), hint=hint) from None
                if outside := next((it for it in needed if not it.resolve().is_relative_to(Path(top).resolve())), None):
                    summary = f"target {target} would read {outside}, and not the archive's copy"
                    raise failure("archive-incomplete", summary, hint="name it by a relative path.")


def _publish(draft: Path, out: Path) -> None:
    import shutil

    beside = out.with_name(f".{out.name}.{os.getpid()}")
    try:
        shutil.copyfile(draft, beside)
        replace_file(beside, out)
    finally:
        beside.unlink(missing_ok=True)
