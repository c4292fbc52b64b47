"""A key has one spelling, which survives the store and the command line."""

from wloop.api import Provider
from wloop.services.conformance.bench import Seen
from wloop.services.conformance.findings import Fault, Untried, described

JUNK = ("", " ", '<not> a "key" ?!', "../../x")
CONTROLS = ("\n", "\r", "\0", "\x1b[2J", "\x7f", "\u202e")
ODD = ("9" * 5000, "\N{SUPERSCRIPT TWO}", "/", ":", "#", "%", "[", "http://[")
"""A provider may take these for keys, but they must not make it raise."""


def check_keys(provider: Provider, seen: Seen) -> str:
    keys = []
    for text in provider.sample_keys:
        if (key := _parse(provider, text)) is None:
            raise Fault(f"parse_key refuses the sample key {text!r}", "mend the one that is wrong")
        keys.append((f"parse_key({text!r})", key))
    keys += seen.keys
    for source, key in keys:
        _round_trip(provider, source, key)
    for text in ODD:
        _parse(provider, text)
    for text in (*JUNK, *CONTROLS):
        if _parse(provider, text) is not None:
            raise Fault(f"parse_key takes {text!r} for a key", "return None for what is no key")
    if not keys:
        raise Untried("junk is refused, but there is no key to try", "give Provider.sample_keys")
    distinct = list(dict.fromkeys(key for _, key in keys))
    for key in distinct:
        _refuses_controls(provider, key)
    return f"junk is refused, and each key keeps its spelling ({len(distinct)} tried)"


def _round_trip(provider: Provider, source: str, key: str) -> None:
    if not isinstance(key, str):
        raise Fault(f"{source} gives {key!r}", "make every key a string")
    if (again := _parse(provider, key)) != key:
        raise Fault(
            f"{source} gives {key!r}, of which parse_key makes {again!r}",
            "give each unit one spelling, which parse_key returns unchanged",
        )
    prefix = f"{provider.id}:"
    for typed in (key, prefix + key):
        # As `Providers.locate` reads what a person types.
        if _parse(provider, typed.strip().removeprefix(prefix)) != key:
            raise Fault(
                f"{source} gives {key!r}, which {typed!r} does not name",
                f"a key must not start with {prefix} or have a space at either end",
            )


def _refuses_controls(provider: Provider, key: str) -> None:
    for control in CONTROLS:
        for at in (len(key), len(key) // 2, 0):
            text = key[:at] + control + key[at:]
            if _parse(provider, text) not in (None, key):
                raise Fault(
                    f"parse_key takes {text!r} for a key",
                    "refuse control characters; use re.fullmatch, as $ matches before a newline",
                )


def _parse(provider: Provider, text: str) -> str | None:
    try:
        return provider.parse_key(text)
    except Exception as error:
        raise Fault(
            f"parse_key({text[:80]!r}) raises {described(error)}", "return None for what is no key"
        ) from None
