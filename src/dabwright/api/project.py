"""The Python API. Each method does what the command of its name does, and imports its work on first use."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from dabwright.client.credentials import SECRET_SETTINGS
from dabwright.client.offline import OfflineFacts
from dabwright.client.profiles import find_credentials, require_credentials
from dabwright.host.collector import rare_collections
from dabwright.host.console import Console
from dabwright.model.bundle import Bundle, Options
from dabwright.model.diagnostics import failure
from dabwright.model.facts import Facts
from dabwright.resolve import steps
from dabwright.resolve.discovery import find_root

if TYPE_CHECKING:
    from dabwright.client.credentials import Credentials
    from dabwright.client.http import Client
    from dabwright.deploy.inventory import Deployed
    from dabwright.deploy.plan.actions import Plan
    from dabwright.local.embedded import Embedded
    from dabwright.migrate.steps import Migration
    from dabwright.reports.compute import ComputeReport
    from dabwright.reports.explain import Explanation
    from dabwright.run.options import RunOptions
    from dabwright.run.results import RunResult
    from dabwright.sync.files import FilePlan


class _Shared:
    """What a project and its variants do only once."""

    def __init__(self) -> None:
        self.neighbours: dict[tuple[Path, str | None], Bundle] = {}
        self.said_offline = False


class Resolver:
    """The part of `Project` that reads a bundle and holds its connections."""

    def __init__(
        self,
        directory: str | os.PathLike[str] | None = None,
        *,
        target: str | None = None,
        variables: Mapping[str, str] | None = None,
        profile: str | None = None,
        cluster_id: str | None = None,
        offline: bool = False,
        local: bool = False,
        user: str | None = None,
        ignore: Iterable[str] = (),
        deployment_file: str | None = None,
        jinja_variables_file: str | None = None,
        workflows: Iterable[str] = (),
        requirements_file: str | None = None,
        no_rebuild: bool = False,
        no_package: bool = False,
        environment: Mapping[str, str] | None = None,
        console: Console | None = None,
    ) -> None:
        if offline and local:
            raise failure("usage", "--offline and --local exclude each other", hint="keep one of them.")
        self.directory = directory
        self.options = Options(
            target=target,
            variables=dict(variables or {}),
            profile=profile,
            cluster_id=cluster_id,
            offline=offline,
            local=local,
            user=user,
            ignore=frozenset(ignore),
            deployment_file=deployment_file,
            jinja_variables_file=jinja_variables_file,
            workflows=tuple(workflows),
            requirements_file=requirements_file,
            no_rebuild=no_rebuild,
            no_package=no_package,
        )
        self.environment = dict(os.environ if environment is None else environment)
        self.console = console or Console()
        self._client: Client | None = None
        self._shared = _Shared()
        self._opened = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._opened.close()

    def variant(self, directory: str | os.PathLike[str] | None = None, **options: Any) -> Self:
        """The same project with another folder or other options, such as `target`. It is closed with this one."""
        arguments = {**self.options._asdict(), **options, "environment": self.environment, "console": self.console}
        variant = type(self)(directory or self.directory, **arguments)
        variant._shared = self._shared
        self._opened.callback(variant.close)
        return variant

    def validate(self, *, needs_workspace: bool = False) -> Bundle:
        """Resolve the target and run every check. Findings, errors too, are returned in `diagnostics`."""
        bundle = self._resolve(needs_workspace)
        steps.check_surroundings(bundle, self._client)
        return bundle

    def resolve(self, *, needs_workspace: bool = False, build: bool = False) -> Bundle:
        """The resolved target. Raises if it has an error, and shows other findings on the console."""
        return self._raising(self._resolve(needs_workspace, build))

    def locate(self) -> Bundle:
        """The resolved target, connected, for commands that only find or remove what is deployed.

        Preflight checks and standards judge what a deploy would send, so they do not stop these.
        """
        return self._raising(self._resolve(needs_workspace=True, judge=False))

    @property
    def client(self) -> Client:
        """The connection that resolving made. See `needs_workspace`."""
        if self._client is None:
            raise failure("offline", "this needs a workspace", hint="log in, or pass --local.")
        return self._client

    @cached_property
    def embedded(self) -> Embedded:
        """The embedded workspace, started on first use."""
        from dabwright.local.embedded import start

        embedded = start(self.environment, user=self.options.user)
        self._opened.callback(embedded.close)
        return embedded

    def load(self, build: bool = False) -> Bundle:
        """The files as read and merged, with no target chosen."""
        root = find_root(self.directory, self.environment)
        self.console.root = self.console.root or root
        bundle = Bundle(root, self.options, self.environment)
        self.console.hide(bundle.secrets)
        if self.options.local:  # Before the first hook runs, so that none sees the user's own credentials.
            bundle.environment |= self.embedded.credentials.variables(self.environment)
        with rare_collections():
            steps.load(bundle, self.console, build=build)
        return bundle

    def _raising(self, bundle: Bundle) -> Bundle:
        bundle.raise_if_failed()
        self.console.show_all(bundle.diagnostics)
        return bundle

    def _resolve(self, needs_workspace: bool, build: bool = False, judge: bool = True) -> Bundle:
        if needs_workspace and self.options.offline:
            raise failure("offline", "this command needs a workspace", hint="drop --offline, or pass --local.")
        bundle = self.load(build)
        if not judge:
            bundle.options = self.options._replace(ignore=self.options.ignore | {"preflight"})
        with rare_collections():
            connect = partial(self._connect, needs_workspace=needs_workspace)
            steps.resolve(bundle, connect, self.load_neighbour, self.console, enforce_standards=judge)
        self.console.hide(bundle.secrets)
        return bundle

    def load_neighbour(self, directory: Path, target: str | None) -> Bundle:
        key = (directory, target)
        if key not in self._shared.neighbours:
            self._shared.neighbours[key] = steps.resolve_neighbour(directory, target, self.options.user)
        return self._shared.neighbours[key]

    def _connect(self, bundle: Bundle, needs_workspace: bool) -> Facts:
        credentials = self._credentials(bundle, needs_workspace)
        if credentials is None:
            return OfflineFacts(bundle)
        from dabwright.client.http import Client
        from dabwright.client.live_facts import WorkspaceFacts

        self.console.hide(credentials.settings.get(name, "") for name in SECRET_SETTINGS)
        if self._client is None:
            log = self.console.say if self.console.debug else None
            self._client = self._opened.enter_context(Client(credentials, self.environment, log))
        return WorkspaceFacts(self._client)

    def _credentials(self, bundle: Bundle, needs_workspace: bool) -> Credentials | None:
        if self.options.local:
            from dabwright.client.saved_facts import load_facts

            self.embedded.seed(load_facts(bundle))
            return self.embedded.credentials
        if self.options.offline:
            return None
        find = require_credentials if needs_workspace else find_credentials
        credentials = find(bundle.config.read("workspace") or {}, self.options.profile, self.environment)
        if credentials is None and not self._shared.said_offline:
            self._shared.said_offline = True
            self.console.detail("No credentials are configured, so this is offline.")
        return credentials


class Project(Resolver):
    """One target of a bundle on disk, and the workspace that it is pointed at.

    The arguments are the command line's flags. Use it in a `with` block, which closes its connections and the embedded
    workspace. Each method reads the files afresh, and raises `DabwrightError`, whose `diagnostics` say what and where.
    """

    @rare_collections()
    def explain(self, subject: str) -> Explanation:
        from dabwright.reports.explain import explain

        return explain(self.validate(), subject)

    @rare_collections()
    def compute(self) -> ComputeReport:
        """Also for a target with policy violations, which the report lists."""
        from dabwright.reports.compute import compute_report

        return compute_report(self.validate())

    @rare_collections()
    def render(self, out: str | os.PathLike[str], *, check: bool = False) -> None:
        """Write the target as a plain bundle. With `check`, raise if what is there is stale, and write nothing."""
        from dabwright.render.steps import write_plain_bundle

        write_plain_bundle(self.load(), self.load_neighbour, Path(out), self.console, check=check)

    @rare_collections()
    def migrate(self) -> Migration:
        from dabwright.migrate.steps import migrate

        root = self.console.root = find_root(self.directory, self.environment)
        return migrate(root, self.options, self.environment, self.console)

    def pull_facts(self) -> Path:
        """Returns the file that it wrote."""
        from dabwright.client.pull_facts import pull_facts

        return pull_facts(self.validate(needs_workspace=True))[0]

    @rare_collections()
    def plan(self, *, select: Sequence[str] = (), force: bool = False) -> Plan:
        from dabwright.deploy.steps import plan

        bundle = self.resolve(needs_workspace=True, build=True)
        return plan(bundle, self.client, self.console, select=select, force=force)

    @rare_collections()
    def deploy(
        self,
        *,
        select: Sequence[str] = (),
        plan_file: Path | None = None,
        auto_approve: bool = False,
        force: bool = False,
        force_lock: bool = False,
        fail_on_active_runs: bool = False,
    ) -> Plan:
        """Returns the plan that was carried out. A destructive one raises, unless `auto_approve` is set."""
        from dabwright.deploy.steps import deploy

        return deploy(
            self.resolve(needs_workspace=True, build=plan_file is None),
            self.client,
            self.console,
            select=select,
            plan_file=plan_file,
            auto_approve=auto_approve,
            force=force,
            force_lock=force_lock,
            fail_on_active_runs=fail_on_active_runs,
        )

    def run(self, key: str, options: RunOptions | None = None) -> RunResult:
        """Run a deployed job, pipeline or app. A run that fails is a result, not an exception."""
        from dabwright.run.options import RunOptions
        from dabwright.run.start import run_resource

        return run_resource(self.resolve(needs_workspace=True), self.client, key, options or RunOptions(), self.console)

    def sync(self, *, full: bool = False, dry_run: bool = False) -> FilePlan:
        from dabwright.sync.watch import sync_files

        return sync_files(
            self.locate(), self.client, self.console, trust="none" if full else "checked", dry_run=dry_run
        )

    def summary(self) -> list[Deployed]:
        from dabwright.deploy.inventory import summarise

        return summarise(self.locate(), self.client)

    def bind(self, key: str, id: str, *, auto_approve: bool = False, force_lock: bool = False) -> None:
        from dabwright.deploy.bind import bind

        bind(self.locate(), self.client, key, id, self.console, auto_approve=auto_approve, force_lock=force_lock)

    def unbind(self, key: str, *, force_lock: bool = False) -> None:
        from dabwright.deploy.bind import unbind

        unbind(self.locate(), self.client, key, self.console, force_lock=force_lock)

    def destroy(self, *, auto_approve: bool = False, force_lock: bool = False) -> None:
        from dabwright.deploy.destroy import destroy

        destroy(self.locate(), self.client, self.console, auto_approve=auto_approve, force_lock=force_lock)
