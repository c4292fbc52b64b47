"""The stand-ins, with faults on the way to them and a ledger of what they store.

Each machine adds its name to the person's token, which tells whose request is in flight. Their own
quotas are lifted, so that every rate limit comes from the seed.
"""

import base64
import random
import re
import threading

from faults import plan
from wloop_plugin_github import standin as github
from wloop_plugin_github.standin._wire import error_reply
from wloop_plugin_slack import standin as slack
from wloop_plugin_slack.standin._server import Reply
from wloop_plugin_slack.standin._standin import _wait

PULL = re.compile(r"/repos/([^/]+/[^/]+)/(?:pulls|issues)/(\d+)/(reviews|comments)")
RECEIPT = re.compile(r"\n\n<!-- wloop:\w+ -->\Z")
LIMIT_SECONDS = 2


class Wire:
    def __init__(self, team, injector, ledger):
        self.team, self.ledger, self._injector = team, ledger, injector
        self._in_doubt, self._late = set(), []

    @property
    def quiet(self):
        """No post is still to be stored late."""
        return not any(it.is_alive() for it in self._late)

    def post(self, machine, unit, serve, answers):
        """`answers` has the reply for each fault that has one."""
        struck = self._injector.reach(plan.BEFORE, machine)
        # A request whose sender has died may have got through, or not, or be slow.
        if struck in (plan.KILL_DAEMON, plan.KILL_WORKER):
            struck = random.choice([plan.DROP, plan.LATE, struck])
        if struck == plan.LATE:
            late = threading.Timer(random.uniform(1, self.team.pace.most_late), serve)
            late.start()
            self._late.append(late)
        if struck not in plan.ANSWERS:
            reply = serve()
            struck = self._injector.reach(plan.AFTER, machine) or struck
        if struck:
            self._in_doubt.add(unit)
        return answers.get(struck) if struck in plan.ANSWERS else reply

    def look(self, machine, unit, serve, answers):
        """The reads that matter most are those which look for a receipt."""
        wanted = unit in self._in_doubt or self._injector.only_reads_left
        struck = wanted and self._injector.reach(plan.LOOK, machine)
        return answers.get(struck) if struck in plan.ANSWERS else serve()


class GitHub(github.StandIn):
    wire: Wire

    def __init__(self, root):
        super().__init__(root)
        holder = self._world.holder
        self._world.holder = lambda token: holder(token.partition(".")[0])
        self._pushing = threading.Lock()

    def _answer(self, method, target, headers, content):
        answer, path = super()._answer, target.partition("?")[0]

        def serve():
            self._api._allowances.clear()
            self._log.clear()
            return answer(method, target, headers, content)

        scheme, _, token = headers.get("authorization", "").partition(" ")
        token = base64.b64decode(token).decode() if scheme.lower() == "basic" else token
        machine = self.wire.team.named(token.partition(".")[2])
        limited = error_reply(429, "You have exceeded a secondary rate limit")
        limited.headers["retry-after"] = str(LIMIT_SECONDS)
        answers = {plan.BAD_GATEWAY: error_reply(502, "Bad Gateway"), plan.LIMIT: limited}
        if machine and path.endswith("/git-receive-pack"):
            repo = path[1:].partition(".git")[0]
            return self.wire.post(machine, repo, lambda: self._push(repo, serve), answers)
        if not (machine and (match := PULL.match(path))):
            return serve()
        unit = f"{match[1]}#{match[2]}"
        if method == "GET":
            return self.wire.look(machine, unit, serve, answers)
        return self.wire.post(machine, unit, lambda: self._post(unit, match, serve), answers)

    def _post(self, unit, match, serve):
        with self._world.lock:
            pull = self._world.repos[match[1]].pulls[int(match[2])]
            before = _posts(pull)
            reply = serve()
            for key, (kind, text) in _posts(pull).items():
                if key not in before:
                    text = [RECEIPT.sub("", it) for it in text]
                    self.wire.ledger.add("post", unit=unit, kind=kind, text=text)
        return reply

    def _push(self, repo, serve):
        pulls = self._world.repos[repo].pulls
        with self._pushing:
            with self._world.lock:
                before = {number: pull.head for number, pull in pulls.items()}
            reply = serve()
            for number, head in before.items():
                if (now := pulls[number].head) != head:
                    unit = f"{repo}#{number}"
                    self.wire.ledger.add("post", unit=unit, kind="push", text=[now[:10]])
        return reply


def _posts(pull):
    found = {it.id: ("comment", [it.body]) for it in pull.comments}
    found |= {it.id: ("reply", [it.body]) for each in pull.threads for it in each.comments[1:]}
    for record in pull.reviews:
        # A reply comes inside a review that has no body.
        if (it := record.content).body:
            verdict = {"COMMENTED": "COMMENT"}.get(it.state, it.state)
            found[record.id] = "review", [verdict, it.body, *(c["body"] for c in it.comments)]
    return found


class Slack(slack.StandIn):
    wire: Wire

    def _throttled(self, name):
        return None

    def _answer(self, name, token, arguments):
        answer, (token, _, machine) = super()._answer, token.partition(".")

        def serve():
            with self._world.lock:
                stored = len(self.writes)
                reply = answer(name, token, arguments)
                for write in self.writes[stored:]:
                    text = [write.arguments.get("text")]
                    self.wire.ledger.add("post", unit=unit, kind="message", text=text)
            return reply

        thread = arguments.get("thread_ts") or arguments.get("ts")
        unit = f"{arguments.get('channel')}/{thread}"
        carry = {"chat.postMessage": self.wire.post, "conversations.replies": self.wire.look}
        if name not in carry:
            return serve()
        answers = {plan.BAD_GATEWAY: Reply(502), plan.LIMIT: _wait(LIMIT_SECONDS)}
        return carry[name](self.wire.team.named(machine), unit, serve, answers)
