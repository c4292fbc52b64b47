"""The cards of a decision, of which one is selected."""

from functools import partial

from rich.console import RenderableType
from rich.segment import Segment
from textual import events
from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from wloop.tui.cards import Card
from wloop.tui.keys import Key
from wloop.tui.page import Pane


class Sheet(Widget):
    """Draws one card. A `Static` would render all of a long diff again at each repaint."""

    def __init__(self, content: RenderableType) -> None:
        super().__init__(classes="card")
        self._content = content
        self._rendered: tuple[int, list[list[Segment]]] | None = None

    def update(self, content: RenderableType) -> None:
        self._content, self._rendered = content, None
        self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        segments = next(iter(self._lines(width)[y : y + 1]), [])
        return Strip(segments).adjust_cell_length(width).apply_style(self.rich_style)

    def _lines(self, width: int) -> list[list[Segment]]:
        if self._rendered is None or self._rendered[0] != width:
            options = self.app.console_options.update(width=width, height=None, highlight=False)
            self._rendered = width, self.app.console.render_lines(self._content, options, pad=False)
        return self._rendered[1]


class Stack(Pane):
    def __init__(self) -> None:
        super().__init__()
        self.cards: list[Card] = []
        self._widgets: list[Sheet] = []
        self._place = 0

    @property
    def card(self) -> Card | None:
        return self.cards[self._place] if self.cards else None

    async def fill(self, cards: list[Card], *, keep: bool) -> None:
        """With `keep`, the selection and the scroll stay where they are."""
        self.cards, before = cards, self._widgets
        fresh = [Sheet(card.content) for card in cards[len(before) :]]
        self._widgets = before[: len(cards)] + fresh
        for widget, card in zip(before, cards, strict=False):
            widget.update(card.content)
        # A verdict is chosen by digit from anywhere, and `e` on it would open nothing.
        first = int(len(cards) > 1 and bool(cards[0].part and cards[0].part.choices))
        self._select(max(0, min(self._place, len(cards) - 1)) if keep else first)
        if not keep:
            self.scroll_home(animate=False, immediate=True)
        removed, mounted = self.remove_children(before[len(cards) :]), self.mount_all(fresh)
        await removed
        await mounted

    def keys(self) -> list[Key]:
        return [
            Key("j down", "next part", partial(self._move, 1), len(self.cards) > 1),
            Key("k up", "previous part", partial(self._move, -1), False),
            *super().keys()[2:],
        ]

    def by(self, lines: int) -> None:
        """The selection comes along, so that no key acts on a part that is out of view."""
        super().by(lines)
        seen = [
            n
            for n, it in enumerate(self._widgets)
            if it.virtual_region.overlaps(self.window_region)
        ]
        if seen and self._place not in seen:
            self._select(seen[0] if lines > 0 else seen[-1])

    def on_click(self, event: events.Click) -> None:
        if isinstance(event.widget, Sheet) and event.widget in self._widgets:
            self._select(self._widgets.index(event.widget))

    def _move(self, by: int) -> None:
        """A card that is taller than the window is scrolled through, and not skipped."""
        if not self._widgets:
            return
        window, region = self.window_region, self._widgets[self._place].virtual_region
        hidden = region.bottom - window.bottom if by > 0 else window.y - region.y
        if hidden > 0:
            self.by(by * min(hidden, max(1, window.height // 2)))
            return
        self._select(max(0, min(self._place + by, len(self.cards) - 1)))
        region = self._widgets[self._place].virtual_region
        if by > 0:
            self.by(max(0, min(region.bottom - window.bottom, region.y - window.y)))
        else:
            self.by(min(0, max(region.y - window.y, region.bottom - window.bottom)))

    def _select(self, place: int) -> None:
        self._place = place
        for index, widget in enumerate(self._widgets):
            widget.set_class(index == place, "selected")
