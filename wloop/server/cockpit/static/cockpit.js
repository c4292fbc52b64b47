// A page acts through attributes, so most need no script of their own.
//
// Posting (posting.js), on a button, or on a form, whose named fields join the body:
//   data-post="/api/..."  data-body='{...}'
//   data-confirm="text"   asks first, under the title data-label
//   data-inputs='[{name, label, type: text|bool|int, help, max, required}]'  asks for these too
//   data-into="inputs"    nests the values under this key
//   data-then             "" refreshes the page, "follow" goes to the outcome's draft, turn or run,
//                         and anything else is an address to go to
//   data-disabled="why"   says why, and does nothing
//   data-armed            does nothing until the page has been in view for a moment
//   The element first gets a `posting` event, which may be cancelled, and afterwards
//   a `posted` event, whose detail is the answer.
// Keys (keys.js):
//   data-key="x"          the key clicks it, or focuses a field; inside an item, only while that is
//                         selected. "g b" is two keys in a row.
//   data-opens="ID"       opens that <dialog>; data-close closes the one that it is in
//   data-go="/path"       on a button, goes there
//   data-menu="title"     opens the .choices of its item in a dialog
//   Ctrl-Enter and Ctrl-S submit the form that has the focus.
// Lists (lists.js):
//   data-item="ID"        j and k select it, and Enter clicks its [data-open]
// Live updates (live.js, morph.js):
//   id and data-live      follows the same element of the page, fetched again after any change
//   data-keep             is left as it is, as are open dialogs and fields that were typed in
//   data-digest           is left as it is once this differs, and shows its [data-changed]
//   The document then gets a `refreshed` event.
// Time (clock.js):
//   <time datetime>       reads "3m ago" or "in 2h", and "1:05" with data-countdown
//
// A page's own module may import `request` (api.js), `toast` (toasts.js) and `refresh` (live.js).

import "./clock.js";
import "./keys.js";
import "./lists.js";
import "./live.js";
import "./posting.js";

// On a phone the navigation is one line that scrolls.
document.querySelector("#navigation [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
