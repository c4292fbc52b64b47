"""Conditions, predicates, messages and limits, as functions."""

from datetime import UTC, datetime, timedelta

import pytest

from wloop.api import Refused
from wloop.lang.predicates import PredicateError
from wloop.watches.conditions import holds
from wloop.watches.inputs import expiry, read_object
from wloop.watches.judge import agreed
from wloop.watches.messages import render
from wloop.watches.predicates import compile_when

EVENT = {
    "Merchant": "COSTCO",
    "amount": "$1,047.23",
    "count": 3,
    "card": "0042",
    "code": "ABC12",
    "version": "1.1",
    "fee": "USD2.50",
    "max_speed": 5,
    "speed": 1,
    "paid": True,
    "tags": ["Food", "bulk"],
    "items": [{"sku": "a", "price": 2.5}],
    "to": {"name": "Carl\u2019s iPhone"},
    "at": "2026-04-05T10:00:00-08:00",
    "odd-key": 1,
    "nothing": None,
}


def test_conditions():
    for verdict, cases in {
        True: [
            {"merchant": "Costco", "MERCHANT_contains": "ost", "paid": True},
            {"min_amount": 1047.23, "max_amount": "$1,047.23", "amount": 1047.23, "count": "3"},
            {"tags": "food", "tags_contains": "BUL", "merchant": ["Aldi", "Costco"]},
            {"to.name": "carl's iphone", "to": {"name_contains": "carl"}, "items.0.sku": "A"},
            {"max_speed": 5, "fee": 2.5, "version": 1.10, "min_at": "2026-04-05T17:30:00Z"},
        ],
        False: [
            {"merchant": "Cost"},
            {"min_amount": 1047.24},
            {"max_amount": 200},
            {"max_speed": 9},
            {"paid": 1},
            {"card": 42},
            {"code": "XYZ12"},
            {"code": 12},
            {"version": "1.10"},
            {"absent": 1, "count": 4},
        ],
        None: [
            {"merchant": "Costco", "direction": "credit"},
            {"min_merchant": 1},
            {"max_absent": 1},
            {"absent_contains": ""},
            {"nothing": None},
        ],
    }.items():
        assert [case for case in cases if holds(case, EVENT) is not verdict] == []
    for key in "a", "a_contains":
        assert holds({key: [1] * 500}, {"a": [2] * 500}) is None


def test_predicates():
    for verdict, cases in {
        True: [
            "amount > 5 && event.amount > 1047.2 && data.amount == 1047.23 && count > -1",
            'merchant.lowerAscii() == "costco" && merchant.matches("^COS") && paid',
            "absent > 1 || count in [1, 3]",
            '!has(absent) && has(event.to.name) && event["odd-key"] == 1 && "bulk" in tags',
            "items.exists(i, i.price * 2 == 5) && tags.all(t, size(t) == 4)",
            'timestamp(at) + duration("1h") == timestamp("2026-04-05T19:00:00Z")',
            "count / 2 == 1.5 && (paid ? count : 0) == 3",
        ],
        False: ["amount < 5", 'merchant == "costco"', "absent > 1 && count > 3"],
        None: [
            "absent < 5",
            '!(absent == "x")',
            'absent != "x"',
            "nothing == 0",
            "merchant > 5",
            "count",
            "paid == 1",
            "count / 0 > 1",
            "to < to",
        ],
    }.items():
        assert [case for case in cases if compile_when(case)(EVENT) is not verdict] == []
    assert compile_when("a.all(x, a.all(y, a.all(z, true)))")({"a": [0] * 5000}) is None
    for wrong, why in {
        "amount >": "ends too early",
        "amount + 1": "must be a bool",
        'a.contians("x")': "did you mean contains",
        'a.matches("(")': "RE2",
        'timestamp(a) > timestamp("soon")': "no value",
        "a == null": "has",
    }.items():
        with pytest.raises(PredicateError, match=why):
            compile_when(wrong)


def test_a_message_is_filled_in_one_pass():
    data = {"a": "{{b}} $(id) \\1", "b": "secret", "to": {"name": "Carl"}, "n": 0}
    text = render("{{a}} {{ to.name }} {{n}} {{other}} {{ 7*7 }} {{a.__class__}}", data)
    assert text == "{{b}} $(id) \\1 Carl 0 {{other}} {{ 7*7 }} {{a.__class__}}"
    assert len(render("{{a}}" * 500, {"a": "x" * 60_000})) == 4_000


def test_an_expiry_is_parsed_and_not_compared_as_text():
    now = datetime(2026, 4, 5, 12, tzinfo=UTC)
    assert expiry("2026-04-05T05:00:00-08:00", now) == now + timedelta(hours=1)
    assert expiry("1h30m", now) == now + timedelta(minutes=90)
    assert expiry("2027-01-01 09:00", now) == datetime(2027, 1, 1, 9).astimezone()
    assert expiry("", now) is None
    for wrong in ("tomorrow", "5", "0s", "2026-04-05T13:00:00+02:00", "9999-12-31T23:59-23:00"):
        with pytest.raises(Refused, match="the expiry"):
            expiry(wrong, now)


def test_data_past_a_limit_is_refused():
    for text, code in {
        "[1]": "bad_json",
        "{'a': 1}": "bad_json",
        '{"a": NaN}': "bad_json",
        '{"a": 1e999}': "bad_json",
        '{"a":' * 17 + "1" + "}" * 17: "too_deep",
        "[" * 60_000: "too_deep",
        " " * 64_001: "too_long",
    }.items():
        with pytest.raises(Refused) as refusal:
            read_object(text, "it")
        assert refusal.value.code == code
    assert read_object('\ufeff{"a": "\\ud800"}', "it") == {"a": "?"}
    assert read_object('{"a":' * 16 + "1" + "}" * 16, "it")


def test_only_a_plain_yes_is_one():
    assert agreed('So: {"answers": {"1": "unsure", "2": "Yes", "3": "no"}}', "abc") == ["b"]
    assert agreed("Yes.", "a") == ["a"]
    quoted = 'It says {"answers": {"1": "no"}}, or {"answers": {"1": "yes"}}'
    for words in ("Yes, probably", "", '{"answers": ["yes"]}', quoted):
        assert agreed(words, "a") == []
    assert agreed("yes", "ab") == []
