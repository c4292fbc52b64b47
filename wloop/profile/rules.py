"""What a manifest must satisfy beyond its shape."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from wloop.lang.problems import KeyFault, Keys
from wloop.lang.suggest import did_you_mean
from wloop.lang.validation import not_one_of
from wloop.profile.manifest import Manifest, RecordRules, WorkspaceTable
from wloop.profile.names import FLAGS
from wloop.registry import Registry


@dataclass(frozen=True)
class Vocabulary:
    """The names that a manifest may refer to."""

    registry: Registry
    intents: Collection[str]
    gates: Collection[str]
    records: Collection[str]


def provider_faults(ids: Sequence[str], registry: Registry) -> Iterator[KeyFault]:
    if not ids:
        yield ["provider"], "names no provider"
    for name in ids:
        if name == "any" and len(ids) > 1:
            yield ["provider"], "any cannot be listed with others"
        elif name != "any" and name not in registry.providers:
            hint = did_you_mean(name, registry.providers) or f"; {registry.why_missing(name)}"
            yield ["provider"], f"unknown provider {name}{hint}"


def faults_in(
    manifest: Manifest, providers: Collection[str], known: Vocabulary
) -> Iterator[KeyFault]:
    on_tasks = any(known.registry.providers[each].verbs for each in providers)
    yield from _needs(manifest, on_tasks=on_tasks)
    yield from _names(manifest, providers, known)
    yield from _inputs(manifest)
    if isinstance(manifest.workspace, WorkspaceTable):
        yield from _repository(manifest, manifest.workspace)
    if manifest.record:
        yield from _record(manifest, manifest.record, known)
    if manifest.headline:
        *cases, last = manifest.headline.new
        for index in (index for index, case in enumerate(cases) if case.when is None):
            yield ["headline", "new", index], "needs when: only the last case goes without"
        if last.when is not None:
            yield ["headline", "new", len(cases), "when"], "the last case must have no when"


def _broken(under: Keys, *rules: tuple[str, object, str]) -> Iterator[KeyFault]:
    return (([*under, *key.split(".")], message) for key, broken, message in rules if broken)


def _unknown(keys: Keys, value: str | None, names: Collection[str]) -> Iterator[KeyFault]:
    if value and value not in names:
        yield keys, not_one_of(value, list(names))


def _each_unknown(keys: Keys, values: Sequence[str], names: Collection[str]) -> Iterator[KeyFault]:
    for index, value in enumerate(values):
        if value not in names:
            yield [*keys, index], not_one_of(value, list(names))


def _needs(it: Manifest, *, on_tasks: bool) -> Iterator[KeyFault]:
    turns = not it.builds
    return _broken(
        [],
        ("prompt", it.builds and not it.prompt, "is required for a builder"),
        ("role", it.builds and it.role, "cannot be held by a builder"),
        ("action", it.builds and it.action, "cannot start a builder"),
        ("prompt", turns and it.prompt, "needs builds"),
        ("schema", turns and it.extra, "needs builds"),
        ("workspace", turns and not it.workspace, "is required"),
        ("session", turns and not it.session, "is required"),
        ("headline", turns and not it.headline, "is required"),
        ("skill", it.skill and not it.help.target, "needs help.target"),
        ("verb", it.verb and not it.action, "needs an [action]"),
        ("action", it.action and not it.user_facing, "needs user_facing = true"),
        ("dims", it.dims and it.profile == "none", "needs a profile"),
        ("target.missing", it.target.missing and not on_tasks, "needs the task provider"),
        ("target.title", it.target.title and not it.target.missing, "needs target.missing"),
    )


def _names(it: Manifest, providers: Collection[str], known: Vocabulary) -> Iterator[KeyFault]:
    registry, served = known.registry, {*providers, "any"}
    roles = [role.name for role in registry.roles.values() if role.provider in providers]
    roles += [role.name for role in reversed(registry.roles.values()) if role.provider == "any"]
    yield from _unknown(["role"], it.role, roles)
    if isinstance(it.workspace, str):
        yield from _unknown(["workspace"], it.workspace, registry.workspaces)
    effects = [effect for effect in registry.effects.values() if effect.provider in served]
    for keys, names, on in [
        (["effects"], it.effects, "turn"),
        (["drafts", "allowed_effects"], it.drafts.allowed_effects, "draft"),
    ]:
        yield from _each_unknown(
            keys, names, [effect.name for effect in effects if on in effect.on]
        )
    profiles: list[tuple[Keys, str]] = [(["profile"], it.profile)] if it.profile != "none" else []
    profiles += [
        (["also_profile", n, "profile"], each.profile) for n, each in enumerate(it.also_profile)
    ]
    for at, name in profiles:
        if name not in known.intents:
            yield at, f"there is no intent {name}{did_you_mean(name, known.intents)}"
    for index, name in enumerate(it.join.differs_on):
        if name not in it.inputs or not it.inputs[name].persist:
            yield ["join", "differs_on", index], f"{name} is not an input with persist = true"


def _inputs(manifest: Manifest) -> Iterator[KeyFault]:
    flags = set(FLAGS)
    for name, each in manifest.inputs.items():
        by_user = each.source == "user"
        yield from _broken(
            ["inputs", name],
            ("flag", by_user and not each.flag, "is required"),
            ("help", by_user and not each.help, "is required"),
            ("flag", each.flag and each.flag in flags, f"{each.flag} is taken"),
            ("type", by_user and each.type == "list", 'a list needs from = "prepare"'),
            ("from", not by_user and (each.flag or each.help), "leaves no use for flag or help"),
            ("max", each.max and each.type != "text", "applies only to text"),
        )
        flags.add(each.flag)


def _repository(manifest: Manifest, table: WorkspaceTable) -> Iterator[KeyFault]:
    if bool(table.repo) == bool(table.repo_input):
        yield ["workspace"], "needs either repo or repo_input"
    texts = [
        name
        for name, each in manifest.inputs.items()
        if each.type == "text" and each.source == "user"
    ]
    yield from _unknown(["workspace", "repo_input"], table.repo_input, texts)
    if table.repo_optional and not table.repo_input:
        yield ["workspace", "repo_optional"], "needs repo_input"


def _record(manifest: Manifest, it: RecordRules, known: Vocabulary) -> Iterator[KeyFault]:
    only_for_runs = it.model_fields_set and it.model_fields_set <= {"requires", "missing"}
    yield from _broken(
        ["record"],
        ("states", not it.states and not only_for_runs, "is required"),
        (
            "states",
            "asked" in it.states and not manifest.answerable,
            "asked needs answerable = true",
        ),
        ("attach_url", it.attach_url and "url" not in it.outcome, "needs url in record.outcome"),
        ("missing", it.requires and not it.missing, "is required with requires"),
    )
    yield from _unknown(["record", "history_artifact"], it.history_artifact, it.artifacts)
    yield from _unknown(["record", "requires"], it.requires, sorted(known.records))
    yield from _unknown(["record", "missing"], it.missing, sorted(known.gates))
    for index, rule in enumerate(it.require):
        yield from _unknown(["record", "require", index, "state"], rule.state, it.states)
        yield from _unknown(["record", "require", index, "artifact"], rule.artifact, it.artifacts)
        yield from _each_unknown(["record", "require", index, "fields"], rule.fields, it.outcome)
