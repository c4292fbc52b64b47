"""Decides which repository and which workspace a turn runs in."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace

from wloop.api import Checkout, Forge, Reader, Refused, TurnContext, Unit, Workspace
from wloop.jobs.calls import call
from wloop.jobs.providers import Providers
from wloop.profile.config import Config, matches
from wloop.profile.intent import Intent
from wloop.profile.manifest import InputValue, WorkspaceTable
from wloop.store.database import Row
from wloop.workspaces import local
from wloop.workspaces.entering import MAIN, Entry, Placement
from wloop.workspaces.manager import Workspaces
from wloop.workspaces.repositories import Repositories
from wloop.workspaces.rows import exists, source
from wloop.workspaces.space import Space

OWNER_NAME = re.compile(r"[A-Za-z0-9][\w.-]*/(?!\.\.?$)[\w.-]+", re.ASCII)
LINKED = "linked_else_main"
Tell = Callable[[str], None]


class Placer:
    def __init__(
        self,
        config: Config,
        providers: Providers,
        repositories: Repositories,
        workspaces: Workspaces,
    ) -> None:
        self._config, self._providers = config, providers
        self._repositories, self._workspaces = repositories, workspaces

    def repository(self, text: str) -> str:
        """`owner/name`, or the top directory of a local repository, for what a person typed."""
        if not OWNER_NAME.fullmatch(text):
            return str(self._workspaces.persons_repository(text))
        with suppress(Refused):
            return str(self._workspaces.persons_repository(text))
        return text.lower()

    def place(
        self,
        intent: Intent,
        context: TurnContext,
        inputs: Mapping[str, InputValue],
        *,
        given: str = "",
        resumed: str = "",
        tell: Tell,
    ) -> Placement:
        """Decide and fetch. It writes no row."""
        table = intent.manifest.workspace
        if resumed:
            return self._resume(self._workspaces.row(resumed), context, tell)
        if given and table != "given":
            raise Refused("no_workspace", f"{intent.name} chooses its own workspace")
        if given:
            return self._given(given, tell)
        if isinstance(table, WorkspaceTable):
            return self._by_table(intent, table, context, inputs, tell)
        if table == LINKED or intent.is_builder:
            return self.linked(context, tell)
        builtin = self._providers.registry.workspaces[table]
        return self._by_builtin(builtin, context, tell) or self._at(*self._chosen(context), tell)

    @contextmanager
    def enter(
        self, placement: Placement, unit: Unit | None, name: str, *, fresh: bool = False, tell: Tell
    ) -> Iterator[Space]:
        """A claimed workspace that is ready. A `fresh` one is deleted afterwards."""
        entry = Entry(self._workspaces, placement, unit, name, tell)
        with entry.throwaway() if fresh else entry.lasting() as space:
            yield space

    def look_up(self, id: str) -> Placement:
        """An existing workspace as it is, with no network."""
        row = self._workspaces.row(id)
        if row.removed_at:
            raise Refused("no_workspace", f"the workspace {row.name} has been removed")
        self._workspaces.expect_here(row)
        return Placement(source(row), row.repo or "", row.kind, workspace=id, as_is=True)

    def at_commit(self, repo: str, commit: str, tell: Tell) -> Checkout:
        """Fetch that commit of a repository, or with none its head."""
        checkout = self._at(repo, False, tell).checkout
        assert checkout
        return self._repositories.at(checkout, commit) if commit else checkout

    def bring(self, checkout: Checkout, tell: Tell) -> None:
        """Have its commits here, though another machine may have been the one to fetch them."""
        if self._workspaces.whereabouts.here and not self._repositories.holds(checkout):
            key = self._at(checkout.repo, False, tell).checkout
            assert key
            wanted = replace(checkout, ref=checkout.head, authorization=key.authorization)
            if wanted.url != key.url:
                raise Refused("no_repository", f"this machine has {key.repo} at another address")
            self._repositories.latest(wanted)

    def _resume(self, row: Row, context: TurnContext, tell: Tell) -> Placement:
        if not row.removed_at:
            self._workspaces.expect_here(row)
        builtins = self._providers.registry.workspaces
        builtin = self._fallback(context.unit) if row.kind == LINKED else builtins.get(row.kind)
        if builtin and row.repo and row.unit == str(context.unit):
            placement = self._by_builtin(builtin, context, tell)
            if placement and row.removed_at:
                return placement
            if placement:
                as_is = builtin.keeps_work and exists(row)
                return replace(placement, workspace=row.id, as_is=as_is)
        if row.removed_at:
            return self._at(row.repo or "", row.kind == MAIN, tell)
        return self.look_up(row.id)

    def _given(self, text: str, tell: Tell) -> Placement:
        try:
            return self.look_up(self._workspaces.find(text).id)
        except Refused as error:
            if error.code != "not_found" or not os.path.isdir(os.path.expanduser(text)):
                raise
        return self._at(str(self._workspaces.persons_repository(text)), False, tell)

    def _by_table(
        self,
        intent: Intent,
        table: WorkspaceTable,
        context: TurnContext,
        inputs: Mapping[str, InputValue],
        tell: Tell,
    ) -> Placement:
        session = intent.manifest.session
        main = session is not None and session.strategy == "reuse_live"
        if typed := str(inputs.get(table.repo_input) or "").strip():
            return self._at(self.repository(typed), main, tell)
        if table.repo:
            return self._at(table.repo, main, tell)
        repo, shared = self._chosen(context)
        flag = intent.manifest.inputs[table.repo_input].flag
        if not repo and not table.repo_optional:
            raise Refused("no_repository", f"{intent.name} needs a repository; name it with {flag}")
        if not repo:
            tell(f"Note: without {flag}, the agent sees none of your code.")
        return self._at(repo, main or shared, tell)

    def linked(self, context: TurnContext, tell: Tell) -> Placement:
        """Where work on a unit goes that has no place of its own."""
        builtins = self._providers.registry.workspaces
        rows = [row for row in self._workspaces.rows(unit=str(context.unit)) if row.repo]
        developed = [row for row in rows if row.kind in builtins and builtins[row.kind].keeps_work]
        builtin = builtins[developed[0].kind] if developed else self._fallback(context.unit)
        if builtin and (placement := self._by_builtin(builtin, context, tell)):
            return placement
        if rows:
            return self._at(rows[0].repo, False, tell)
        repo, shared = self._chosen(context)
        return self._at(repo, shared or bool(context.reading.repo), tell)

    def _fallback(self, unit: Unit) -> Workspace | None:
        builtins = self._providers.registry.workspaces.values()
        return next((each for each in builtins if each.fallback_for == unit.provider), None)

    def _by_builtin(self, builtin: Workspace, context: TurnContext, tell: Tell) -> Placement | None:
        theirs = replace(context, host=self._providers.host("workspace", builtin.name))
        checkout = call(f"the {builtin.name} workspace", lambda: builtin.place(theirs))
        if not checkout:
            return None
        tell(f"Fetching {checkout.repo} at {checkout.head[:10]}")
        self._repositories.fetch(checkout)
        return Placement(checkout, checkout.repo, builtin.name, builtin.keeps_work)

    def _chosen(self, context: TurnContext) -> tuple[str, bool]:
        """The repository that the person chose for a unit, and whether it is shared."""
        if context.reading.repo:
            return context.reading.repo, False
        tables = self._config.settings.placement
        found = (each for each in tables if matches(each.match, str(context.unit)))
        return next(((each.repo, each.shared) for each in found), ("", False))

    def _at(self, repo: str, main: bool, tell: Tell) -> Placement:
        if not repo:
            return Placement(None, "")
        # In a file, `owner/name` means the same from every directory.
        checkout = self._hosted(repo, tell) if OWNER_NAME.fullmatch(repo) else self._own(repo, tell)
        return Placement(checkout, checkout.repo, MAIN if main else "repository")

    def _own(self, text: str, tell: Tell) -> Checkout:
        top = self._workspaces.persons_repository(text)
        checkout = Checkout(repo=str(top), url=str(top), ref="HEAD", head=local.head(top))
        tell(f"Fetching {top} at {checkout.head[:10]}")
        if local.has_uncommitted(top):
            tell(f"Note: {top} has uncommitted changes, which the agent will not see.")
        return self._repositories.latest(checkout, history=not local.is_partial(top))

    def _hosted(self, name: str, tell: Tell) -> Checkout:
        def ask(connection: Reader) -> Checkout | None:
            return connection.repository(name) if isinstance(connection, Forge) else None

        refusals = []
        for provider_id in self._providers.registry.providers:
            try:
                checkout = self._providers.call(provider_id, ask)
            except Refused as error:
                refusals.append(error)
                continue
            if checkout:
                tell(f"Fetching {checkout.repo}")
                return self._repositories.latest(checkout)
        unknown = Refused("no_repository", f"no plugin knows {name}; give the path of a clone")
        raise refusals[0] if refusals else unknown
