"""Posts what is approved, and finds it again by its receipt."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from wloop.api import Payload, Post, Posted, Refused, Rejected, Throttled
from wloop_plugin_slack import stretches, threads
from wloop_plugin_slack.client import Json, SlackSaidNo
from wloop_plugin_slack.messages import ts_of
from wloop_plugin_slack.mrkdwn import convert
from wloop_plugin_slack.payloads import Edit, Message, Reaction, sendable
from wloop_plugin_slack.receipts import OwnPost, content, own_posts, receipts_in, remember

if TYPE_CHECKING:
    from wloop_plugin_slack.connection import Slack

# After an error with one of these in its name, some of the call may have been carried out.
# "None" is an answer that names no error.
UNSURE = ("internal_error", "fatal_error", "unknown_error", "unavailable", "timeout", "None")
NO_METADATA = "metadata_refused"


class Publishing:
    def __init__(self, slack: "Slack") -> None:
        self._host = slack.host
        self._directory = slack.directory
        self._me = slack.directory.me

    def publish(self, post: Post) -> Posted:
        try:
            method, arguments, receipts = self._request(post)
        except Refused as error:
            raise Rejected(error.code, str(error)) from None
        answer = self._write(method, channel=post.key.split("/")[1], **arguments)
        if isinstance(post.payload, Reaction):
            return self._posted(post, {"ts": post.payload.message})
        message = arguments | answer.get("message", {}) | {"ts": answer["ts"]}
        own = OwnPost(receipts=receipts, text=message["text"])
        remember(self._host, post.key, message["ts"], own)
        return self._posted(post, message)

    def _request(self, post: Post) -> tuple[str, Json, list[str]]:
        payload = post.payload
        if isinstance(payload, Reaction):
            self.require(post.key, payload.message)
            return "reactions.add", {"timestamp": payload.message, "name": payload.emoji}, []
        assert isinstance(payload, Message | Edit)
        payload.check()
        text, metadata = sendable(payload.text).text, not self._host.document(NO_METADATA)
        if isinstance(payload, Message):
            arguments = content(text, [post.receipt], metadata=metadata) | self._place(post.key)
            arguments |= {"unfurl_links": False, "unfurl_media": False}
            return "chat.postMessage", arguments, [post.receipt]
        own = self.editable(post.key, payload.message)
        if payload.was not in ("", own.text):
            raise Refused("changed", f"{payload.message} was edited after this was proposed")
        receipts = [own.receipts[0], post.receipt]
        arguments = content(text, receipts, metadata=metadata)
        return "chat.update", arguments | {"ts": payload.message}, receipts

    def _place(self, key: str) -> Json:
        """In a direct conversation, a thread is used only if the talk is in one or has moved on."""
        now = self._host.now()
        thread = threads.fetch(self._directory, key, now)
        if thread.gone:
            raise Refused("not_found", f"nothing can be posted on {key}: {thread.gone}")
        if not thread.conversation.direct:
            return {"thread_ts": thread.ts}
        last, me = thread.messages[-1], self._me.user_id
        apart = stretches.begins(
            {"ts": last.ts, "user": last.user}, {"ts": ts_of(now), "user": me}, me
        )
        return {"thread_ts": last.root} if last.root != last.ts or thread.followed or apart else {}

    def _write(self, method: str, **arguments: object) -> Json:
        try:
            return self._directory.client.call(method, **arguments)
        except Throttled as error:
            raise Rejected(error.code, str(error)) from None
        except SlackSaidNo as no:
            if no.error == "already_reacted":
                return {}
            if any(word in no.error for word in UNSURE):
                raise
            if "metadata" in no.error:
                self._host.save_document(NO_METADATA, no.error)
                raise Rejected(no.code, f"{no}; a retry goes without metadata") from None
            raise Rejected(no.code, str(no)) from None

    def verify(self, post: Post) -> Posted | None:
        """A reaction carries no receipt, and is known by its effect."""
        payload, me = post.payload, self._me.user_id
        known = own_posts(self._host, post.key).items()
        kept = next((ts for ts, own in known if post.receipt in own.receipts), None)
        for message in self._messages(post.key):
            if isinstance(payload, Reaction):
                if message["ts"] == payload.message and _reacted(message, payload.emoji, me):
                    return self._posted(post, message)
            elif message.get("user") == me and post.receipt in (found := receipts_in(message)):
                if not kept:
                    own = OwnPost(receipts=found, text=_as_written(message, payload))
                    remember(self._host, post.key, message["ts"], own)
                return self._posted(post, message)
        # One that was posted and has been deleted since must not come back.
        return self._posted(post, {"ts": kept}) if kept else None

    def require(self, key: str, ts: str) -> None:
        thread = threads.fetch(self._directory, key, self._host.now())
        if not any(each.ts == ts for each in thread.messages):
            raise Refused("not_found", f"message: this thread has no message {ts}")

    def editable(self, key: str, ts: str) -> OwnPost:
        if (own := own_posts(self._host, key).get(ts)) is None:
            raise Refused("not_ours", f"message: {ts} is not a post of wloop's in this thread")
        message = next((each for each in self._messages(key) if each["ts"] == ts), {})
        if (message.get("user"), message.get("text")) != (self._me.user_id, own.text):
            fault = "was changed or deleted in Slack after wloop wrote it"
            raise Refused("changed", f"message: {ts} {fault}")
        return own

    def _messages(self, key: str) -> Iterator[Json]:
        """All that are where a post on this unit can have landed, which may be past its end."""
        _, channel, ts = key.split("/")
        replies = partial(threads.replies, self._directory, channel)
        if not self._directory.conversation(channel).direct:
            try:
                yield from replies(ts)
            except SlackSaidNo as no:
                # A reply to a message that is gone can land in the channel itself.
                if no.error != "thread_not_found":
                    raise
                yield from stretches.history(self._directory, channel, oldest=ts)
            return
        for message in stretches.since(self._directory, channel, ts):
            threaded = message.get("reply_count")
            yield from replies(message["ts"]) if threaded else [message]

    def _posted(self, post: Post, message: Json) -> Posted:
        """The link is not asked for, so that no call can fail once the post exists."""
        channel, ts = post.key.split("/")[1], message["ts"]
        return Posted(id=ts, url=self._me.link(channel, ts, message.get("thread_ts", "")))


def publish(slack: "Slack", post: Post) -> Posted:
    try:
        publishing = Publishing(slack)
    except Refused as error:
        raise Rejected(error.code, str(error)) from None
    return publishing.publish(post)


def _as_written(message: Json, payload: Payload) -> str:
    """Its text, or nothing if the person may have changed that before wloop found the post."""
    assert isinstance(payload, Message | Edit)
    text = str(message.get("text", ""))
    return text if not message.get("edited") or text == convert(payload.text).text else ""


def _reacted(message: Json, emoji: str, user: str) -> bool:
    """Slack may cut a list of users short, but leaves in it the one who asks."""
    return any(it["name"] == emoji and user in it["users"] for it in message.get("reactions", ()))
