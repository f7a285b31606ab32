"""Artifacts' defaults and absolute paths. Building them is the deploy's work."""

from __future__ import annotations

import os

from dabwright.host.files import relative_path
from dabwright.host.patterns import expand_glob
from dabwright.model.bundle import Bundle
from dabwright.model.libraries import is_local_library
from dabwright.model.origins import BUILT_IN, Layer
from dabwright.model.path_fields import path_fields
from dabwright.model.tree import KeyPath, Node
from dabwright.resolve.local_paths import RELATIVE_PATH_HINT, folder_of

_PYTHON = "python" if os.name == "nt" else "python3"


def prepare_artifacts(bundle: Bundle) -> None:
    config = bundle.config
    if config.read("artifacts") is None and (bundle.root / "setup.py").is_file() and _uses_local_library(bundle):
        config.put("artifacts", {"python_artifact": {"type": "whl"}}, BUILT_IN)
    for path, artifact in config.select(("artifacts", "*")):
        if type(artifact.value) is not dict:
            bundle.error("artifact", f"the artifact {path[-1]} is empty", artifact, path=path, hint="set its type.")
            continue
        _make_paths_absolute(bundle, artifact, path)
        if artifact.text("type") == "whl":
            _default_wheel(bundle, artifact)
        if not artifact.text("build") and not artifact.items("files"):
            hint = "set build, files or `type: whl`."
            bundle.error("artifact", f"the artifact {path[-1]} produces nothing", artifact, path=path, hint=hint)
        elif not artifact.text("build"):
            _expand_sources(bundle, artifact.value["files"], (*path, "files"))


def _uses_local_library(bundle: Bundle) -> bool:
    fields = (field for job in bundle.resources("jobs") for field in path_fields(job))
    return any(kind in ("library", "dependency") and is_local_library(node.value) for _, node, kind in fields)


def _make_paths_absolute(bundle: Bundle, artifact: Node, path: KeyPath) -> None:
    folder = artifact.get("path") or artifact.put("path", "", BUILT_IN)
    written = folder.value
    folder.convert(os.path.normpath(bundle.root / written))
    if not os.path.isabs(written) and not os.path.isdir(folder.value):
        summary = f"folder {written} not found"
        bundle.error("missing-file", summary, folder, path=(*path, "path"), hint=RELATIVE_PATH_HINT)
    for _, entry in artifact.select(("files", "*")):
        source = entry.get("source") or entry.put("source", "", BUILT_IN)
        source.convert(os.path.normpath(bundle.root / folder_of(bundle, artifact) / source.value))


def _default_wheel(bundle: Bundle, artifact: Node) -> None:
    if not artifact.items("files"):
        if not artifact.text("build"):
            artifact.put("build", f"{_PYTHON} setup.py bdist_wheel", BUILT_IN)
        artifact.put("files", [{"source": os.path.join(artifact.text("path"), "dist", "*.whl")}], BUILT_IN)
    if (preset := bundle.config.get("presets", "artifacts_dynamic_version")) and preset.value is True:
        artifact.put("dynamic_version", True, Layer("preset", "artifacts_dynamic_version"), preset.mark)


def _expand_sources(bundle: Bundle, files: Node, path: KeyPath) -> None:
    """With no build, the files must be there already."""
    expanded: list[Node] = []
    for at, source in files.select(("*", "source"), path):
        pattern = relative_path(source.value, bundle.root)
        matches = expand_glob(bundle.root, pattern)
        if not matches:
            hint = "build it first, or set build."
            bundle.error("missing-file", f"{pattern} matches no file", source, path=at, hint=hint)
        expanded += (Node.of({"source": os.path.normpath(bundle.root / name)}, None, source.mark) for name in matches)
    files.arrange(expanded)
