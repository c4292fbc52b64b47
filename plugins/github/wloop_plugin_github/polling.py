"""Finds the pull requests that belong on the board."""

from typing import Any
from urllib.parse import urlencode

from wloop.api import Host, Refused, Unit
from wloop_plugin_github.cache import PAGE, PREFIX, Cache, lately_read, paged
from wloop_plugin_github.client import Client
from wloop_plugin_github.settings import Settings

MAX_RESULTS = 1_000
ASKED = "asked"
"""Lists where the person's review is requested, since only a search knows their teams."""


def poll(
    host: Host, client: Client, settings: Settings, viewer: str
) -> tuple[list[str], dict[str, Refused]]:
    """The keys, and why each watched repository that could not be listed was not."""
    if not (viewer or settings.scope.watch):
        fix = "list repositories as scope.watch under [plugins.github] in config.toml"
        raise Refused("no_user", f"the token belongs to no person; {fix}")
    cache = Cache(host, client, "lists", syncing=True)
    # A review takes its writer off the requested reviewers, hence the third search.
    own, asked, reviewed = (
        _search(cache, f"{part}:{viewer}") if viewer else []
        for part in ("author", "review-requested", "reviewed-by")
    )
    watched, unseen = [], {}
    for repo in settings.scope.watch:
        try:
            watched += _open_in(cache, repo)
        except Refused as error:
            if error.code not in ("not_found", "forbidden"):
                raise
            said = f"scope.watch names {repo}, which does not exist or which the token cannot see"
            unseen[repo] = Refused("not_found", said)
    keys = dict.fromkeys([*asked, *own, *reviewed, *watched])
    cache.save()
    host.save_document(ASKED, [*asked])
    for name, kept in host.documents(PREFIX).items():
        key = name.removeprefix(PREFIX)
        if (
            kept
            and "#" in key
            and key not in keys
            and not lately_read(kept, host.now())
            and not host.tracking(Unit("github", key)).tracked
        ):
            host.save_document(name, {})
    return list(keys), unseen


def _search(cache: Cache, term: str) -> list[str]:
    query = {"q": f"is:pr is:open archived:false {term}", "sort": "created", "order": "asc"}
    for _ in range(2):
        if (keys := _whole(cache, f"/search/issues?{urlencode(query)}", term)) is not None:
            return keys
    raise Refused("incomplete", f"GitHub's search for {term} gave only a part; try again later")


def _whole(cache: Cache, path: str, term: str) -> list[str] | None:
    """None if the search timed out, or its results moved between pages."""
    keys: dict[str, None] = {}
    for number in range(1, MAX_RESULTS // PAGE + 1):
        page = cache.get(paged(path, number), _results)
        if page["total"] > MAX_RESULTS:
            raise Refused(
                "too_many",
                f"{page['total']:,} open pull requests match {term}, "
                f"and GitHub's search gives only {MAX_RESULTS:,}",
            )
        keys |= dict.fromkeys(page["keys"])
        if page["incomplete"]:
            return None
        if number * PAGE >= page["total"]:
            break
    # The total can count what the token may not see, so only a gap between pages tells of a loss.
    return list(keys) if number == 1 or len(keys) >= page["total"] else None


def _results(body: Any) -> dict[str, Any]:
    keys = [
        f"{'/'.join(item['repository_url'].split('/')[-2:])}#{item['number']}".lower()
        for item in body["items"]
    ]
    return {"total": body["total_count"], "incomplete": body["incomplete_results"], "keys": keys}


def _open_in(cache: Cache, repo: str) -> list[str]:
    def key(pull: Any) -> str:
        # After a rename, searches give the new name, and one pull request must not have two keys.
        return f"{pull['base']['repo']['full_name']}#{pull['number']}".lower()

    return cache.items(f"/repos/{repo}/pulls?state=open", key)
