"""One run of an ACP agent: it is greeted, given a conversation, and prompted."""

import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

from acp import PROTOCOL_VERSION, RequestError, schema
from pydantic import ValidationError

from wloop.agents import acp_bridge, acp_known
from wloop.agents.acp_peer import Json, Peer, Script, wire
from wloop.agents.acp_spend import Ledger
from wloop.agents.acp_updates import Updates
from wloop.agents.programs import AT_LIMIT, GONE, as_text
from wloop.api import AgentJob, Refused, UsageLimit

AUTH_REQUIRED = -32000
# A checkout's settings can choose the mode, and some modes pay a second model to grant permission.
ASKING_MODES = ("read-only", "default")
WORKING_MODES = ("agent-full-access", "full-access", "default")


class Session:
    def __init__(self, job: AgentJob) -> None:
        self._job = job
        self.reads_only = job.headless or job.confinement == "agent"
        self._ledger = Ledger(job)
        self._updates = Updates(job, self._ledger, reads_only=self.reads_only)
        handlers = {
            "session/update": self._updates.update,
            "session/request_permission": self._updates.permit,
        }
        self.peer = Peer(self._script(), handlers, lambda line: job.say("error", line))

    def close(self) -> None:
        self.peer.close()
        self._updates.flush()

    def _script(self) -> Script:
        name = self._job.agent.name
        try:
            yield from self._converse()
        except ValidationError as error:
            message = f"{name} does not follow ACP: its answer is no {error.title}"
            raise Refused("agent_failed", message) from None
        except RequestError as error:
            said = f"{error} {error.data or ''}".strip()[:500]
            if AT_LIMIT.search(said):
                raise UsageLimit(f"{name} is at its usage limit: {said}") from None
            if error.code == AUTH_REQUIRED:
                fix = f"give it logins or env under [agents.{name}] in config.toml"
                raise Refused("not_logged_in", f"{name} is not logged in ({said}); {fix}") from None
            raise Refused("agent_failed", f"{name} failed: {said}") from None

    def _converse(self) -> Script:
        job = self._job
        # It gets no files or terminals from wloop, which is outside the sandbox.
        ours = {"fs": {"readTextFile": False, "writeTextFile": False}, "terminal": False}
        hello = schema.InitializeResponse.model_validate(
            (yield "initialize", {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": ours})
        )
        if hello.protocol_version != PROTOCOL_VERSION:
            versions = f"version {hello.protocol_version} of ACP, and wloop {PROTOCOL_VERSION}"
            raise Refused("agent_failed", f"{job.agent.name} speaks {versions}")
        acp_known.check_workspace(job, [hello.agent_info.name] if hello.agent_info else [])
        opened = yield from self._open(hello.agent_capabilities or schema.AgentCapabilities())
        yield from self._configure(opened)
        yield from self._prompt(opened.session_id, job.prompt)
        if not job.headless and (reminder := job.reminder()):
            yield from self._prompt(opened.session_id, reminder)

    def _open(
        self, can: schema.AgentCapabilities
    ) -> Generator[tuple[str, Json], Any, schema.NewSessionResponse]:
        job = self._job
        place = {
            "cwd": str(job.workspace),
            "mcpServers": [] if job.headless else [self._server(can)],
            "_meta": acp_known.session_meta(reads_only=self.reads_only),
        }
        if earlier := job.memory.get("conversation"):
            resumes = can.session_capabilities and can.session_capabilities.resume
            if resumes or can.load_session:
                try:
                    named = {"sessionId": earlier}
                    found = yield "session/resume" if resumes else "session/load", place | named
                    return schema.NewSessionResponse.model_validate(found | named)
                except RequestError as error:
                    if error.code == AUTH_REQUIRED:
                        raise
            job.say("error", GONE)
        opened = schema.NewSessionResponse.model_validate((yield "session/new", place))
        self._ledger.begin(opened.session_id)
        return opened

    def _server(self, can: schema.AgentCapabilities) -> Json:
        job = self._job
        # The protocol has no way to name a variable, so the token itself is sent.
        token = job.token
        if can.mcp_capabilities and can.mcp_capabilities.http:
            header = schema.HttpHeader(name="Authorization", value=f"Bearer {token}")
            return wire(
                schema.HttpMcpServer(type="http", name="wloop", url=job.mcp_url, headers=[header])
            )
        source = Path(acp_bridge.__file__).read_text(encoding="utf-8")
        return wire(
            schema.McpServerStdio(
                name="wloop",
                command=str(Path(sys.executable).resolve()),
                args=["-I", "-S", "-c", source, job.mcp_url],
                env=[schema.EnvVariable(name="WLOOP_TURN_TOKEN", value=token)],
            )
        )

    def _configure(self, opened: schema.NewSessionResponse) -> Script:
        named, model = {"sessionId": opened.session_id}, self._job.agent.model
        offered = {mode.id for mode in opened.modes.available_modes} if opened.modes else set()
        wanted = ASKING_MODES if self.reads_only else WORKING_MODES
        if mode := next((mode for mode in wanted if mode in offered), None):
            yield "session/set_mode", named | {"modeId": mode}
        option = next((one for one in opened.config_options or () if one.category == "model"), None)
        self._ledger.model = model or (str(option.current_value) if option else "")
        if model and option is None:
            yield "session/set_model", named | {"modelId": model}
        elif model and option and option.current_value != model:
            yield "session/set_config_option", named | {"configId": option.id, "value": model}

    def _prompt(self, session: str, text: str) -> Script:
        self._ledger.prompting(text)
        # Until now, what it sent was the earlier conversation, played again.
        self._updates.live = True
        blocks = [{"type": "text", "text": as_text(text)}]
        answer = yield "session/prompt", {"sessionId": session, "prompt": blocks}
        self._updates.flush()
        ended = schema.PromptResponse.model_validate(answer)
        self._ledger.answered(ended.usage)
        if ended.stop_reason != "end_turn":
            raise Refused("agent_failed", f"{self._job.agent.name} stopped: {ended.stop_reason}")
