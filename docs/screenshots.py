"""Takes a screenshot of every page of the cockpit: light and dark, wide and phone-sized.

    python -m docs.screenshots DIRECTORY [--only 'outbox*-wide-light']

The full pages show the world of `wloop demo --serve`, and the empty ones a new home. It needs
`chromium` on PATH. The README's picture is one of the `outbox-draft-N-wide-light.png`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from fnmatch import fnmatch
from itertools import product
from pathlib import Path
from urllib.parse import urljoin

from playwright.sync_api import sync_playwright

from tests.support.browsing import launch

WLOOP = [sys.executable, "-m", "wloop"]
SIZES = {"wide": {"width": 1360, "height": 850}, "phone": {"width": 390, "height": 844}}
LISTS = ["tasks", "search", "outbox", "turns", "runs", "automations", "watches", "editor", "stats"]


@contextmanager
def started(args, ready, env=None):
    with subprocess.Popen([*WLOOP, *args], stdout=subprocess.PIPE, text=True, env=env) as process:
        try:
            yield json.loads(next(line for line in process.stdout if ready in line))
        finally:
            process.terminate()
            process.communicate()


def link(command, env=None):
    return json.loads(subprocess.check_output([*command, "open", "--json"], env=env))["url"]


@contextmanager
def full_world():
    with started(["demo", "--serve", "--json"], '"complete"') as facts:
        yield link([facts["wloop"]])


@contextmanager
def empty_world():
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.defpath, "HOME": home, "WLOOP_HOME": f"{home}/wloop"}
        with started(["serve", "--port", "0", "--json"], "daemon.started", env):
            yield link(WLOOP, env)


def pages_of(page):
    """Each list, and what its first links lead to."""

    def get(path):
        return page.request.get(urljoin(page.url, path)).json()

    pages = {"board": "/", **{name: f"/{name}" for name in LISTS}, "missing": "/turns/none"}
    for number, it in enumerate(get("/api/outbox"), start=1):
        pages[f"outbox-{it['kind']}-{number}"] = f"/outbox/{it['kind']}/{it['id']}"
    pages |= {f"turn-{it['state']}": f"/turns/{it['id']}" for it in get("/api/turns")}
    if rows := get("/api/rows"):
        pages["row"] = f"/row?id={rows[0]['id'].replace('#', '%23')}"
        pages |= {"search-found": "/search?q=shop", "board-actions": "/ .", "keys": "/outbox ?"}
    for name in ("runs", "automations"):
        page.goto(urljoin(page.url, f"/{name}"))
        for anchor in page.locator(f"main a[href^='/{name}/']").all()[:1]:
            pages[name.removesuffix("s")] = anchor.get_attribute("href")
    return pages


def shoot(browser, url, directory, prefix, only):
    page = browser.new_page()
    page.goto(url)
    page.wait_for_selector("#connection[data-state=live]")
    for (name, steps), size in product(pages_of(page).items(), SIZES):
        names = {it: f"{prefix}{name}-{size}-{it}" for it in ("light", "dark")}
        wanted = {it: name for it, name in names.items() if any(fnmatch(name, p) for p in only)}
        if not wanted:
            continue
        path, *keys = steps.split()
        page.set_viewport_size(SIZES[size])
        page.goto(urljoin(url, path))
        page.wait_for_selector("#connection[data-state=live]")
        page.wait_for_selector("body:not([data-rechecking])")
        page.wait_for_timeout(300)
        for key in keys:
            page.keyboard.press(key)
        for scheme, file in wanted.items():
            page.emulate_media(color_scheme=scheme)
            page.screenshot(path=directory / f"{file}.png")
    page.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path)
    parser.add_argument("--only", nargs="+", default=["*"], help="patterns for the files' names")
    args = parser.parse_args()
    with sync_playwright() as playwright:
        browser = launch(playwright)
        for prefix, world in [("", full_world), ("empty-", empty_world)]:
            with world() as url:
                shoot(browser, url, args.directory, prefix, args.only)


if __name__ == "__main__":
    main()
