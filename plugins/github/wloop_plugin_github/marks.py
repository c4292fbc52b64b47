"""The notes that effects leave on a pull request."""

from wloop.api import EffectContext


def reviewed(effect: EffectContext) -> None:
    effect.host.save_document(f"reviewed/{effect.unit.key}", _head(effect))


def addressed(effect: EffectContext) -> None:
    effect.host.save_document(f"addressed/{effect.unit.key}", _head(effect))


def nudged(effect: EffectContext) -> None:
    effect.host.save_document(f"nudged/{effect.unit.key}", effect.host.now().isoformat())


def _head(effect: EffectContext) -> str:
    return effect.basis.split()[0]
