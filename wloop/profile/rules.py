"""What a manifest must satisfy beyond its shape."""

from collections.abc import Iterator

from wloop.lang.problems import Keys
from wloop.lang.suggest import did_you_mean
from wloop.lang.validation import not_one_of
from wloop.profile.manifest import Manifest
from wloop.profile.names import FLAGS
from wloop.registry import Registry

Faults = Iterator[tuple[Keys, str]]


def faults_in(manifest: Manifest, registry: Registry) -> Faults:
    yield from _bindings(manifest, registry)
    yield from _inputs(manifest)
    *cases, last = manifest.headline.new
    for index, case in enumerate(cases):
        if case.when is None:
            yield ["headline", "new", index], "needs when: only the last case goes without"
    if last.when is not None:
        yield ["headline", "new", len(cases), "when"], "the last case must have no when"


def _bindings(manifest: Manifest, registry: Registry) -> Faults:
    provider = manifest.provider
    if provider not in registry.providers:
        hint = did_you_mean(provider, registry.providers) or f"; {registry.why_missing(provider)}"
        yield ["provider"], f"unknown provider {provider}{hint}"
        return
    roles = [role.name for role in registry.roles.values() if role.provider == provider]
    if manifest.role and manifest.role not in roles:
        yield ["role"], not_one_of(manifest.role, roles)
    if manifest.workspace not in registry.workspaces:
        yield ["workspace"], not_one_of(manifest.workspace, list(registry.workspaces))
    for keys, names, on in [
        (["effects"], manifest.effects, "turn"),
        (["drafts", "allowed_effects"], manifest.drafts.allowed_effects, "draft"),
    ]:
        known = [e.name for e in registry.effects.values() if e.provider == provider and on in e.on]
        for index, name in enumerate(names):
            if name not in known:
                yield [*keys, index], not_one_of(name, known)


def _inputs(manifest: Manifest) -> Faults:
    flags = set(FLAGS)
    for name, each in manifest.inputs.items():
        by_user = each.source == "user"
        for key, broken, message in [
            ("flag", by_user and not each.flag, "is required"),
            ("help", by_user and not each.help, "is required"),
            ("flag", each.flag and each.flag in flags, f"{each.flag} is taken"),
            ("type", by_user and each.type == "list", 'a list needs from = "prepare"'),
            ("from", not by_user and (each.flag or each.help), "leaves no use for flag or help"),
            ("max", each.max and each.type != "text", "applies only to text"),
        ]:
            if broken:
                yield ["inputs", name, key], message
        flags.add(each.flag)
