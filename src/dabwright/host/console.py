"""How long work speaks to whoever started it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from dabwright.model.diagnostics import Diagnostic, failure

Paint = Callable[[str, str], str]  # Takes text and a style, such as bold, dim or red.


def unpainted(text: str, style: str) -> str:
    return text


class Console:
    """Silent, and cannot ask: right for a program. The command line has its own subclass."""

    root: Path | None = None  # Locations are shown relative to this.
    quiet = 2  # As the number of `-q` flags.
    debug = False

    def hide(self, secrets: Iterable[str]) -> None:
        """Mask these values in everything shown from now on. A bundle's `secrets` also say what not to mask."""

    def say(self, message: str) -> None:
        """A summary line. `-qq` hides it."""

    def log(self, message: str) -> None:
        """A line about one request, if `debug` is set."""
        self.say(message)

    def detail(self, message: str) -> None:
        """A line about one step or resource. `-q` hides it."""

    def show(self, diagnostic: Diagnostic) -> None:
        """A warning, or other finding, that does not stop the work."""

    def show_all(self, diagnostics: Iterable[Diagnostic]) -> None:
        for diagnostic in diagnostics:
            self.show(diagnostic)

    @contextmanager
    def progress(self, label: str, total: int) -> Iterator[Callable[[], None]]:
        """Track `total` steps. Call the yielded function, from any thread, after each."""
        yield lambda: None

    def confirm(self, question: str) -> bool:
        """Ask before something that cannot be undone. The last line asks, and any above it say what is at stake."""
        summary = "this step needs approval, and there is no terminal to ask in"
        stakes = question.rpartition("\n")[0] or question
        raise failure("approval-needed", summary, detail=stakes, hint="review the plan, then pass --auto-approve.")


class Listening(Console):
    """Says yes, and keeps what was at stake, so that several questions can be put as one."""

    stakes = ""

    def confirm(self, question: str) -> bool:
        self.stakes = question.rpartition("\n")[0]
        return True
