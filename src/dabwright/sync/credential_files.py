"""Files that hold credentials and were never meant for the workspace, where all who can view the bundle read them."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from fnmatch import translate

from dabwright.host.git import is_tracked
from dabwright.host.patterns import sync_patterns
from dabwright.model.bundle import Bundle
from dabwright.model.diagnostics import ERROR, Diagnostic, diagnose
from dabwright.model.secrets import holds_secret, issued_secrets
from dabwright.sync.local_files import LocalFile, remote_name

_LARGEST_READ = 2**20
# Where tools keep logins. In these a setting's name is evidence enough, and elsewhere only a value's form is.
_LOGIN_FILES = (
    ".env .env.* .env-* .env_* *.env .envrc *databrickscfg* .netrc _netrc .pypirc .npmrc .pgpass .git-credentials "
    "pip.conf pip.ini *.tfvars *.tfvars.json *.tfstate *.tfstate.backup credentials credentials.* secret.* secrets.* "
    "*.secret *.secrets token-cache.json local.settings.json *.pem *.key id_rsa id_ecdsa id_ed25519"
)
_KEY_STORES = (".p12", ".pfx", ".keytab")
_SAMPLES = (".example", ".sample", ".template", ".dist")
_CODE = (".py", ".ipynb", ".sql", ".scala", ".r", ".md", ".sh", ".tf")
_SETTING = r"""(?m)(?:^|[\s{,:])["']?([\w.-]{1,200}+)["']?(?:[ \t]*[=:][ \t]*|(?<=password)[ \t]+)["']?([^\s"',]+)"""


def credential_errors(
    bundle: Bundle, files: Mapping[str, LocalFile], changed: Collection[str], *, may_be_named: bool = True
) -> list[Diagnostic]:
    """A file with a telling name is always read, and any other when it is about to go up."""
    if bundle.unpacked:  # Its build has looked, where Git could be asked.
        return []
    is_login_file = re.compile("|".join(map(translate, _LOGIN_FILES.split()))).match
    changed, found = set(changed), {}
    for path, file in files.items():
        name = posixpath.basename(path).lower()
        keeps_logins = bool(is_login_file(name)) and not name.endswith(_SAMPLES + _CODE)
        if name.endswith(_KEY_STORES):
            found[path] = "a key store"
        elif (keeps_logins or path in changed) and file.stamp.size <= _LARGEST_READ:
            with open(f"{bundle.sync_root}/{path}", "rb") as stream:
                # Without its zero bytes, the UTF-16 that PowerShell writes reads like any other text.
                text = stream.read().replace(b"\0", b"").decode("ascii", errors="ignore")
            if what := _credential_in(text, name, keeps_logins):
                found[path] = what
    hint = "add it to .gitignore or sync.exclude. If jobs must read it from the workspace, name it in sync.include."
    return [
        # The place is not given, because its excerpt would show the credential.
        diagnose("credential-file", ERROR, f"{path} holds {found[path]}, and Git does not track it", hint=hint)
        for path in _unintended(bundle, {path: files[path] for path in found}, may_be_named)
    ]


def _credential_in(text: str, name: str, keeps_logins: bool) -> str:
    if issued_secrets(text):
        return "a token or a private key"
    if not keeps_logins:
        return ""
    if name == ".pgpass" and text.strip():
        return "a password"
    for setting, value in re.findall(_SETTING, text):
        if holds_secret(setting, value):
            return f"a credential ({setting})" if "//" not in value else "an address with a password"
    return "an address with a password" if any(holds_secret("", line) for line in text.split()) else ""


def _unintended(bundle: Bundle, files: Mapping[str, LocalFile], may_be_named: bool) -> Iterator[str]:
    if not files:
        return
    # A folder or a bare wildcard takes files along without naming them.
    patterns = bundle.config.read("sync", "include") or ()
    included = sync_patterns(it for it in patterns if posixpath.basename(it).strip("*."))
    resources = json.dumps(bundle.config.read("resources"), ensure_ascii=False)
    for path, file in files.items():
        local, remote = bundle.sync_root / path, remote_name(path, file.is_notebook)
        address = f"{bundle.workspace_path('file_path').removeprefix('/Workspace')}/{remote}"
        is_named = local in bundle.files or re.search(rf"{re.escape(address)}(?![\w./-])", resources)
        is_meant = may_be_named and (is_named or included.last_match(path, local.name, False) > 0)
        if not (is_meant or is_tracked(local)):
            yield path
