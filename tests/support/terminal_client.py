"""The terminal client under Textual's pilot, and somebody who reads its screen.

@piloted
async def test_it(wloop):
    async with client(wloop) as person:
        await person.sees("Nothing needs you")
"""

import asyncio
import functools
import time
from contextlib import asynccontextmanager, closing

from textual import events
from textual.keys import _character_to_key

from wloop.tui import keys
from wloop.tui.app import Client
from wloop.tui.link import Link

PATIENCE_SECONDS = 60


def piloted(test):
    return functools.wraps(test)(lambda **fixtures: asyncio.run(test(**fixtures)))


@asynccontextmanager
async def client(wloop, size=(140, 40)):
    with wloop._environment(), closing(Link()) as link:
        async with Client(link).run_test(size=size) as pilot:
            person = Person(pilot)
            await person.until(lambda: pilot.app.follower._shown)
            yield person


class Person:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def segments(self):
        """What the terminal is given, of the page and of every dialog over it."""
        screens = self.app.screen_stack
        return [strip for screen in screens for strip in screen._compositor.render_strips()]

    @property
    def screen(self):
        return "\n".join(strip.text.rstrip() for strip in self.segments)

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := condition()):
            assert time.monotonic() < deadline, f"it never happened:\n{self.screen}"
            assert not self.app._exception
            await asyncio.sleep(0.1)
        return found

    async def sees(self, *texts, without="\0"):
        def there():
            screen = self.screen
            return all(text in screen for text in texts) and without not in screen

        await self.until(there)

    def strike(self, *names, at=None):
        """Keys that are all in the terminal's buffer before the first is handled."""
        for name in names:
            key, character = (_character_to_key(name), name) if len(name) == 1 else (name, None)
            event = events.Key(key, character)
            event.time = self._struck = at or time.monotonic()
            self.app.post_message(event)

    async def press(self, *names):
        self.strike(*names)
        await self.pilot.pause(0.02)

    async def decide(self, *names):
        """Press keys after a look at the screen, which starts again whenever that changes."""
        await self.until(lambda: not self.app.work.busy)
        await asyncio.sleep(keys.REPEAT_SECONDS)
        await self.until(self._at_rest)
        await self.press(*names)

    def _at_rest(self):
        """Nothing is being read or changed, and what a key would decide on has been in view."""
        app = self.app
        seen = time.monotonic() - app.page.in_view_since >= keys.IN_VIEW_SECONDS
        return seen and not (app.work.busy or app.work._syncing or app.follower._asked)

    async def hold(self, name, until, more):
        """Keep the last key down until a text is seen, and for so many repeats more."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while more:
            assert time.monotonic() < deadline, f"it did not stay in view:\n{self.screen}"
            more -= until in self.screen
            await asyncio.sleep(0.05)
            while self._struck + 0.05 < time.monotonic():
                self.strike(name, at=self._struck + 0.05)
