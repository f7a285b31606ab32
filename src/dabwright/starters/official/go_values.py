"""Go's regular expressions and URLs, with the names by which templates call their methods."""

from __future__ import annotations

import posixpath
from urllib.parse import SplitResult, parse_qs, quote, unquote, urlsplit

# Only this module of the library has groups. It is private, which is why the version is pinned.
from gotpl._compat import goregexp


class Regexp:
    """Matches in linear time. Raises `ValueError` for what Go refuses."""

    def __init__(self, expression: str) -> None:
        self._pattern = goregexp.compile(expression)

    def __str__(self) -> str:
        return self._pattern.source

    def String(self) -> str:
        return str(self)

    def MatchString(self, text: str) -> bool:
        return self._pattern.matches(text)

    def FindString(self, text: str) -> str:
        return self._pattern.find(text)

    def FindAllString(self, text: str, most: int) -> list[str]:
        return self._pattern.find_all(text, most) or []

    def FindStringSubmatch(self, text: str) -> list[str]:
        return self._pattern.find_groups(text)

    def FindAllStringSubmatch(self, text: str, most: int) -> list[list[str]]:
        return self._pattern.find_all_groups(text, most)

    def ReplaceAllString(self, text: str, replacement: str) -> str:
        return self._pattern.replace_all(text, replacement)

    def ReplaceAllLiteralString(self, text: str, replacement: str) -> str:
        return self._pattern.replace_all_literal(text, replacement)

    def Split(self, text: str, most: int) -> list[str]:
        return self._pattern.split(text, most)


class UrlQuery:
    def __init__(self, query: str) -> None:
        self._values = parse_qs(query, keep_blank_values=True)

    def Get(self, name: str) -> str:
        return self._values.get(name, [""])[0]

    def Has(self, name: str) -> bool:
        return name in self._values


class Url:
    __slots__ = ("Fragment", "Host", "Path", "RawQuery", "Scheme", "_parts")

    def __init__(self, text: str) -> None:
        self._parts: SplitResult = urlsplit(text)
        self.Scheme = self._parts.scheme
        self.Host = self._parts.netloc.rpartition("@")[2]
        self.Path = unquote(self._parts.path)
        self.RawQuery = self._parts.query
        self.Fragment = unquote(self._parts.fragment)

    def __str__(self) -> str:
        return self._parts._replace(path=self.EscapedPath()).geturl()

    def String(self) -> str:
        return str(self)

    def Hostname(self) -> str:
        return (self.Host.rpartition(":")[0] if self.Port() else self.Host).strip("[]")

    def Port(self) -> str:
        return "" if self._parts.port is None else str(self._parts.port)

    def IsAbs(self) -> bool:
        return bool(self.Scheme)

    def EscapedPath(self) -> str:
        return quote(self._parts.path, safe="/%$&+,:;=@")

    def RequestURI(self) -> str:
        return (self.EscapedPath() or "/") + (self.RawQuery and f"?{self.RawQuery}")

    def Query(self) -> UrlQuery:
        return UrlQuery(self.RawQuery)

    def JoinPath(self, *names: str) -> Url:
        joined = "/".join((self._parts.path, *names))
        path = posixpath.normpath(f"/{joined.lstrip('/')}").rstrip("/") + ("/" if joined.endswith("/") else "")
        return Url(self._parts._replace(path=path).geturl())


MEMBERS = frozenset(name for kind in (Regexp, Url, UrlQuery) for name in vars(kind) if name[0].isupper())
