"""A thread's key: `TEAM/CONVERSATION/TS`, where TS is the timestamp of its first message."""

import re

TIMESTAMP = r"[0-9]{10}\.[0-9]{6}"
KEY = rf"[TE][A-Z0-9]{{1,20}}/[CDG][A-Z0-9]{{1,20}}/{TIMESTAMP}"


def parse_key(text: str) -> str | None:
    return text.upper() if re.fullmatch(KEY, text, re.ASCII | re.IGNORECASE) else None
