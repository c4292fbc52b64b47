import { request } from "./api.js";
import { armed } from "./arming.js";
import { ask, showCommand, values } from "./dialogs.js";
import { on } from "./dom.js";
import { hold, refresh } from "./live.js";
import { toast, toastOnNextPage } from "./toasts.js";

function place({ draft, turn, run }) {
  const [path, id] = draft ? ["/outbox/draft/", draft] : run ? ["/runs/", run] : ["/turns/", turn];
  return typeof id === "string" && id ? path + encodeURIComponent(id) : "";
}

async function send(element, data, given) {
  const body = { ...JSON.parse(data.body ?? "{}"), ...(data.into ? { [data.into]: given } : given) };
  const release = hold();
  element.ariaBusy = "true";
  let next;
  try {
    const answer = await request(data.post, body);
    next = data.then === "follow" ? place(answer) : data.then;
    element.dispatchEvent(new CustomEvent("posted", { bubbles: true, detail: answer }));
    if (answer.command) {
      next = "";
      showCommand(answer.message, answer.command);
    } else if (next) {
      toastOnNextPage(answer.message);
      location.assign(next);
    } else if (answer.message) {
      toast(answer.message, "good", place(answer));
    }
  } finally {
    if (!next) {
      release();
      // Until the page has caught up, the element would post the same again.
      refresh().then(() => (element.ariaBusy = null));
    }
  }
}

function post(element, given = {}) {
  // An update may give the element to something else while its dialog is open.
  const data = { ...element.dataset };
  if (element.ariaBusy) return;
  if (data.disabled) return toast(data.disabled, "warn");
  if (!element.dispatchEvent(new CustomEvent("posting", { bubbles: true, cancelable: true }))) return;
  if ("armed" in data && !armed()) return toast("This has only just appeared. Look at it, then decide.", "quiet");
  const inputs = JSON.parse(data.inputs ?? "[]");
  if (data.confirm || data.warning || inputs.length) {
    ask({ ...data, inputs }, (answers) => send(element, data, { ...given, ...answers }));
  } else {
    send(element, data, given).catch((refusal) => toast(refusal.message, "bad"));
  }
}

on("click", "button[data-post]", (button) => {
  button.closest("dialog")?.close();
  post(button);
});
on("submit", "form[data-post]", (form, event) => {
  event.preventDefault();
  post(form, values(form));
});
on("click", "[data-go]", (button) => location.assign(button.dataset.go));
