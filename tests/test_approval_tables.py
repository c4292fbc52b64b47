"""What an approval table may say, how layers merge, and the mode that results."""

from dataclasses import replace
from datetime import timedelta
from typing import Annotated

import pytest

from tests.support import notes_plugin
from wloop import api
from wloop.lang.problems import dotted
from wloop.lang.toml import TomlFile
from wloop.outbox.verdicts import judge
from wloop.profile.approval import Approval, compile_approval
from wloop.profile.files import BUNDLED
from wloop.profile.gates import load_gates
from wloop.registry import Registry


class MailFacts(api.Facts):
    urgent: Annotated[bool, api.Fact("Its sender says so.", untrusted=True)] = False
    folder: str = ""


(NOTE,) = notes_plugin.wloop_providers()
MAIL = replace(NOTE, id="mail", facts=MailFacts)
REPLY = NOTE.deliveries[0]
REACTION = replace(REPLY, name="reaction", posts=False)
REGISTRY = Registry()
REGISTRY.providers |= {"note": NOTE, "mail": MAIL}
NAMED = 'draft.delivery == "reply"'


def rule(when, mode="send", **more):
    return {"when": when, "mode": mode, **more}


def compiled(*rules, serves=(NOTE, MAIL), **table):
    return compile_approval(Approval(rule=list(rules), **table), serves, REGISTRY)


def policy(*rules, **table):
    made, faults = compiled(*rules, **table)
    assert faults == []
    return made


def verdict(*policies, delivery=REPLY, words=3):
    tables = [(f"t{index}", each) for index, each in enumerate(policies)]
    facts = None if words is None else {"note.words": words}
    return judge(tables, "note", delivery, {"draft.proposer": "intent:reply"}, facts)


def layers(*texts):
    files = [TomlFile("gates.toml", text) for text in texts]
    return load_gates([TomlFile.read(BUNDLED / "gates.toml", "b"), *files], REGISTRY)


@pytest.mark.parametrize(
    ("written", "key", "words"),
    [
        (rule("mail.urgent", "wait"), "when", "mail.urgent is untrusted"),
        (rule("true || mail.urgent"), "when", "mail.urgent is untrusted"),
        (rule('brief.risk == "low"'), "when", "brief.risk"),
        (rule('draft.delivery == "replye"'), "when", 'did you mean "reply"?'),
        (rule('draft.proposer == "ask"'), "when", 'did you mean "intent:ask"?'),
        (rule('draft.purpose == ""'), "when", "agent names draft.purpose"),
        (rule("size(draft.effects) == 0"), "when", "agent names draft.effects"),
        (rule('gate.kind == "plan"'), "when", "only draft gates"),
        (rule('gate.kind == "drat"'), "when", 'did you mean "draft"'),
        (rule('note.words > 1 && mail.folder == ""'), "when", "facts of mail and note"),
        (rule("true", "delay"), "window", "needs a window"),
        (rule("true", "delay", window="0s"), "window", "longer than zero"),
        (rule("true", window="5m"), "window", "only with"),
    ],
)
def test_a_rule_that_does_not_load_releases_nothing(written, key, words):
    made, [(keys, message)] = compiled(rule(NAMED), written)

    assert dotted(keys) == f"rule[1].{key}"
    assert words in message
    assert verdict(made).mode == "wait"


def test_a_rule_reads_only_providers_that_the_intent_serves():
    _, [(_, message)] = compiled(rule('mail.folder == ""'), serves=[NOTE])

    assert message == "mail.folder is a fact of mail, which this intent does not serve"


@pytest.mark.parametrize("mode", ["send", "run", "delay"])
@pytest.mark.parametrize(
    "when", [None, "true", f"{NAMED} || false", 'draft.delivery in ["reply", "reaction"]']
)
def test_what_posts_is_released_only_by_name(mode, when):
    how = {"mode": mode, "window": "5m"} if mode == "delay" else {"mode": mode}
    made = policy(rule(when, **how)) if when else policy(**how)

    assert verdict(made).mode == "wait"
    assert NAMED in verdict(made).note
    assert verdict(policy(rule(f"({when or 'true'}) && {NAMED}", **how))).mode == mode


def test_mode_alone_releases_what_does_not_post():
    assert verdict(policy(mode="send"), delivery=REACTION).rule == "t0.mode"


@pytest.mark.parametrize(
    ("rules", "table", "decider"),
    [
        ([rule("note.words > 2", "wait"), rule(NAMED)], {}, "t0.rule[0]"),
        ([rule("note.words > 9", "wait"), rule(NAMED)], {}, "t0.rule[1]"),
        ([rule("true"), rule("true", "dry_run")], {}, "t0.rule[1]"),
        ([rule('mail.folder == ""', "wait")], {}, "t1.rule[0]"),
        ([rule('draft.proposer == "intent:reply"', "wait")], {}, "t0.rule[0]"),
        ([], {"mode": "wait"}, "t0.mode"),
        ([], {"mode": "send"}, ""),
        ([], {}, "t1.rule[0]"),
    ],
)
def test_which_rule_decides(rules, table, decider):
    assert verdict(policy(*rules, **table), policy(rule(NAMED))).rule == decider


@pytest.mark.parametrize("when", [f"{NAMED} && note.words == 0", NAMED])
def test_an_unread_unit_releases_nothing(when):
    assert verdict(policy(rule(when)), words=0).mode == "send"
    assert verdict(policy(rule(when)), words=None).mode == "wait"


def test_a_rule_that_fails_is_not_passed_over():
    found = verdict(policy(rule("9 / note.words > 1", "wait"), rule(NAMED)), words=0)

    assert (found.mode, found.note) == (
        "wait",
        "t0.rule[0] could not be evaluated: division by zero",
    )


def test_the_bundled_gates_hold_every_draft():
    gates, problems = layers()

    assert (problems, verdict(gates.policy, delivery=REACTION).mode) == ([], "wait")
    assert {"draft", "missing-record"} <= gates.kinds.keys()


def test_layers_merge_per_key():
    delay = 'approval = { mode = "delay", window = "5m" }\ngates.mine.kind = "step"'
    gates, problems = layers(delay, 'approval.window = "1h"\ngates.mine.label = "Mine"')

    assert (problems, "mine" in gates.kinds) == ([], True)
    assert verdict(gates.policy, delivery=REACTION).window == timedelta(hours=1)
    gates, problems = layers(delay, 'approval = { mode = "dry_run", rule = [] }')
    assert (problems, [each.mode for each in gates.policy.rules]) == ([], ["dry_run"])


@pytest.mark.parametrize("broken", ['approval.mode = "wiat"', 'aproval.mode = "wait"'])
def test_a_broken_layer_is_left_out_and_nothing_is_released(broken):
    gates, problems = layers('approval.mode = "send"', f'gates.mine.kind = "step"\n{broken}')

    assert [problem.line for problem in problems] == [2]
    assert ("draft" in gates.kinds, "mine" in gates.kinds) == (True, False)
    assert verdict(gates.policy, delivery=REACTION).mode == "wait"


@pytest.mark.parametrize(
    ("when", "mode", "loads"),
    [
        ('gate.kind == "plan" && mail.urgent', "wait", True),
        ('gate.kind == "plan" && mail.urgent', "run", False),
        ('gate.kind == "plan"', "dry_run", False),
        (f'gate.kind == "plan" && {NAMED}', "wait", False),
        ('draft.purpose == "thanks"', "wait", True),
    ],
)
def test_rules_for_other_kinds_of_gate(when, mode, loads):
    _, problems = layers(f"[[approval.rule]]\nwhen = '{when}'\nmode = '{mode}'")

    assert [(p.line, p.field) for p in problems] == [(2, "approval.rule[0].when")] * (not loads)
