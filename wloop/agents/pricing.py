"""Keeps a run's spend, and works out dollars from tokens where the agent gives none."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from wloop.api import AgentJob, Refused, Spend
from wloop.turns.totals import total

MILLION = 1_000_000


@dataclass(frozen=True, kw_only=True)
class Tokens:
    input: int = 0
    """All that was read, the cached part included."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    def beyond(self, earlier: "Tokens") -> "Tokens":
        before = asdict(earlier)
        return Tokens(**{key: max(0, count - before[key]) for key, count in asdict(self).items()})


class Meter:
    """The cap waits for `enforce`, so a last reply that passes it does not undo finished work."""

    def __init__(self, job: AgentJob) -> None:
        self._job = job
        self._parts: dict[str, Spend] = {}
        self._warned = False
        self._overspent: Refused | None = None

    @property
    def usd(self) -> float:
        return sum(part.usd for part in self._parts.values())

    def count(self, part: str, spend: Spend) -> None:
        """Set what one part of the run has used, such as a process or a prompt."""
        self._parts[part] = spend
        try:
            self._job.spent(total(*self._parts.values()))
        except Refused as error:
            if error.code != "overspent":
                raise
            self._overspent = error

    def enforce(self) -> None:
        """Call when the agent is about to go on working."""
        if self._overspent:
            raise self._overspent

    def price(self, model: str, tokens: Tokens, *, warn: bool = True) -> Spend:
        spend = Spend(input_tokens=tokens.input, output_tokens=tokens.output, estimated=True)
        if given := self._job.agent.price:
            usd: float | None = (tokens.input * given[0] + tokens.output * given[1]) / MILLION
        else:
            usd = _listed(model, tokens)
        if usd is None and warn:
            fix = f"; set price under [agents.{self._job.agent.name}] in config.toml"
            self.blind(f"No price is known for {model or 'its model'}", fix)
        return replace(spend, usd=usd or 0.0)

    def blind(self, cause: str, fix: str = "") -> None:
        if not self._warned:
            self._warned = True
            self._job.say("error", f"{cause}, so the cap on dollars is blind{fix}.")


def _listed(model: str, tokens: Tokens) -> float | None:
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=max(tokens.input, tokens.cache_read + tokens.cache_write),
        output_tokens=tokens.output,
        cache_write_tokens=tokens.cache_write,
        cache_read_tokens=tokens.cache_read,
    )
    name = model.rpartition("/")[2]
    # An agent's default model is often newer than the list, so NAME-5-6 is priced as NAME-5.
    for known in (name, name.rpartition("-")[0], name.rpartition(".")[0]):
        with suppress(LookupError):
            return float(calc_price(usage, known).total_price)
    return None
