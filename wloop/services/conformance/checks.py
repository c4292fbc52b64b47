"""Runs every check on a plugin, in order."""

from collections.abc import Callable, Sequence
from functools import partial

from wloop.api import Payload, Provider, Refused
from wloop.lang.suggest import did_you_mean
from wloop.registry import Plugin, Registry
from wloop.services.conformance.bench import Bench, Seen, bench, look
from wloop.services.conformance.facts import check_events, check_facts
from wloop.services.conformance.findings import Fault, Finding, finding_of, judge
from wloop.services.conformance.isolation import isolated
from wloop.services.conformance.keys import check_keys
from wloop.services.conformance.once import Trial
from wloop.services.conformance.payloads import check_payloads
from wloop.services.conformance.rendering import check_profile, check_rendering, write_stock_intents
from wloop.services.declared import Declared


def check_plugin(name: str) -> list[Finding]:
    """`name` is a plugin's, or one provider's."""
    with isolated():
        declared = Declared(thorough=True)
        plugin, providers = _named(declared.registry, name)
        if plugin.problem:
            fix = f"mend it, or {plugin.fix}"
            return [Finding("loads", plugin.name, "failed", plugin.problem, fix)]
        stock = write_stock_intents(declared, providers)
        found = [
            Finding(
                "loads",
                plugin.name,
                "ok",
                f"{plugin.package} {plugin.version}, API {plugin.api_version}",
            ),
            judge("profile", plugin.name, partial(check_profile, declared, plugin)),
        ]
        for provider in providers:
            found += _check_provider(declared, plugin.name, provider, stock[provider.id])
        return found


def _named(registry: Registry, name: str) -> tuple[Plugin, list[Provider]]:
    # A plugin that was dropped for taking a name is the one that its author means.
    plugins = registry.plugins | {it.name: it for it in registry.dropped}
    if name in plugins:
        ids = plugins[name].declares.get("providers", [])
        return plugins[name], [registry.providers[each] for each in ids]
    if name in registry.providers:
        return registry.plugins[registry.owner("provider", name)], [registry.providers[name]]
    hint = did_you_mean(name, [*plugins, *registry.providers]) or (
        "; install its package where wloop is, with an entry point in the group wloop"
    )
    raise Refused("no_plugin", f"there is no plugin or provider {name[:80]}{hint}")


def _check_provider(
    declared: Declared, plugin: str, provider: Provider, stock: str
) -> list[Finding]:
    name, seen, payloads, sends = provider.id, Seen(), [], []
    if provider.double is None:
        why = "there is none, so nothing is read or sent"
        double = Finding("double", name, "skipped", why, "give Provider.double")
    else:
        try:
            with bench(plugin, provider) as it:
                seen, payloads = look(it), list(it.double.payloads)
                sends += _trials(it, "send", Trial.send)
            if sends:
                # A new double, since some writes, such as a reaction, can be made only once.
                with bench(plugin, provider) as it:
                    sends += _trials(it, "lost answer", Trial.lose_the_answer)
            double = Finding("double", name, "ok", f"it answers {', '.join(_methods(seen))}")
        except (Exception, SystemExit) as error:
            cause = error.__cause__ if isinstance(error.__cause__, Fault) else error
            double = finding_of("double", name, cause)
    readings = {f"samples[{n}]": it for n, it in enumerate(provider.samples)} | seen.readings
    return [
        double,
        judge("keys", name, partial(check_keys, provider, seen)),
        judge("facts", name, partial(check_facts, provider, readings)),
        judge("events", name, partial(check_events, provider, readings)),
        judge("render", name, partial(check_rendering, declared, provider, stock, seen.readings)),
        judge("parts", name, partial(check_payloads, provider, payloads)),
        *sends,
        *_unsent(provider, payloads, double),
    ]


def _methods(seen: Seen) -> list[str]:
    sources = [*seen.readings, *(source for source, _ in seen.keys)]
    return sorted({source.partition("(")[0] for source in sources if "(" in source})


def _trials(it: Bench, name: str, check: Callable[[Trial], str]) -> list[Finding]:
    known = {(each.name, each.payload) for each in it.provider.deliveries}
    return [
        judge(name, f"{it.provider.id}.{delivery}", partial(check, Trial(it, delivery, payload)))
        for delivery, payload in it.double.payloads
        if (delivery, type(payload)) in known
    ]


def _unsent(
    provider: Provider, payloads: Sequence[tuple[str, Payload]], double: Finding
) -> list[Finding]:
    if not provider.deliveries:
        return [Finding("send", provider.id, "skipped", "it has no deliveries")]
    why, fix = "it needs a double that works", ""
    if double.state == "ok":
        why, fix = "the double has no payload for it", "add one to Double.payloads"
    return [
        Finding("send", f"{provider.id}.{it.name}", "skipped", why, fix)
        for it in provider.deliveries
        if it.name not in dict(payloads)
    ]
