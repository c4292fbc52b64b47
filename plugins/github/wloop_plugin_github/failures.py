"""The checks that fail on a commit, each with the telling part of its log."""

import re
from collections.abc import Iterator
from typing import Any

import httpx

from wloop_plugin_github.ci import Results, trim_run, trim_status
from wloop_plugin_github.client import HEADERS
from wloop_plugin_github.connection import GitHub
from wloop_plugin_github.keys import Key
from wloop_plugin_github.words import cut

MAX_LOGS = 5
MAX_DOWNLOAD = 50_000_000
KEPT_BYTES = 2_000_000
MAX_EXCERPT = 6_000
MAX_LINE = 400
NOISE = re.compile(r"(?m)^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[0-9;]*[A-Za-z]|\r")


def failures(github: GitHub, key: Key, head: str) -> Iterator[str]:
    """Those that the facts count as failing."""
    commit, ignored = f"/repos/{key.repo}/commits/{head}", github.settings.ignore_checks
    runs = {run["id"]: run for run in github.client.pages(f"{commit}/check-runs", "check_runs")}
    logs = 0
    for each in Results.of(list(map(trim_run, runs.values())), [], ignored).failing:
        run = runs[each.id]
        lines = [f"{each.name}: {each.outcome}", _said(run.get("output") or {})]
        if (run.get("app") or {}).get("slug") == "github-actions" and logs < MAX_LOGS:
            logs += 1
            lines.append(excerpt(_log(github, f"/repos/{key.repo}/actions/jobs/{each.id}/logs")))
        yield "\n".join(filter(None, lines))
    statuses = github.client.pages(f"{commit}/status", "statuses")
    for each in Results.of([], list(map(trim_status, statuses)), ignored).failing:
        yield f"{each.name}: {each.outcome}\n{each.summary}"


def excerpt(log: str) -> str:
    """What leads up to the first error that the runner marks. After that comes its cleaning up."""
    lines = NOISE.sub("", log).rstrip().split("\n")
    end = next((n + 1 for n, line in enumerate(lines) if line.startswith("##[error]")), len(lines))
    after = [line for line in lines[end:] if line.startswith("##[error]")][:5]
    text = "\n".join(cut(line, MAX_LINE) for line in [*lines[max(0, end - 200) : end], *after])
    return text if len(text) <= MAX_EXCERPT else text[-MAX_EXCERPT:].partition("\n")[2]


def _said(output: dict[str, Any]) -> str:
    return cut("\n".join(filter(None, [output.get("title"), output.get("summary")])), 1_000)


def _log(github: GitHub, path: str) -> str:
    """The end of it. GitHub redirects to storage of another origin, where httpx sends no token."""
    headers = {**HEADERS, "Authorization": f"Bearer {github.client.token}"}
    url, kept, size = github.settings.api + path, b"", 0
    try:
        with httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=10) as answer:
            if not answer.is_success:
                return f"[its log could not be read: GitHub answered {answer.status_code}]"
            for chunk in answer.iter_bytes(KEPT_BYTES):
                kept = (kept + chunk)[-KEPT_BYTES:]
                if (size := size + len(chunk)) > MAX_DOWNLOAD:
                    return f"[its log is over {MAX_DOWNLOAD / 1e6:.0f} MB, and was not read]"
    except httpx.HTTPError as error:
        return f"[its log could not be read: {type(error).__name__}]"
    return kept.decode(errors="replace")
