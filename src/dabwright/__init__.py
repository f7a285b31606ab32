"""Deploy Databricks bundles, and see what every job will really be before you do."""

# Local tasks import this package too, so it loads nothing, not even `typing`, until a name is used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from dabwright.api.diff import diff
    from dabwright.api.project import Project
    from dabwright.api.selection import Selection
    from dabwright.host.console import Console
    from dabwright.model.bundle import Bundle
    from dabwright.model.diagnostics import DabwrightError, Diagnostic
    from dabwright.run.options import RunOptions
    from dabwright.version import __version__

__all__ = [
    "Bundle",
    "Console",
    "DabwrightError",
    "Diagnostic",
    "Project",
    "RunOptions",
    "Selection",
    "__version__",
    "diff",
]

_MODULES = {
    "Bundle": "model.bundle",
    "Console": "host.console",
    "DabwrightError": "model.diagnostics",
    "Diagnostic": "model.diagnostics",
    "Project": "api.project",
    "RunOptions": "run.options",
    "Selection": "api.selection",
    "__version__": "version",
    "diff": "api.diff",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'dabwright' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"dabwright.{_MODULES[name]}"), name)
