// The log viewer's window. The server sends lines in runs, each ended by a way to get more: a
// button, or the live stream. This keeps the window small and, while following, at its end.

import { byId } from "./dom.js";

const maxLines = 1500;

const followBox = () => /** @type {HTMLInputElement | null} */ (document.getElementById("log-follow"));

function scrollToEnd() {
  byId("log-window").scrollTop = byId("log-window").scrollHeight;
}

/**
 * Drops lines from one end of the window, and puts there the button that brings them back.
 * @param {"earlier" | "later"} end
 */
function trim(end) {
  const lines = [...byId("log-lines").children];
  if (lines.length <= maxLines) return;
  const dropped = end === "earlier" ? lines.slice(0, -maxLines) : lines.slice(maxLines);
  for (const line of dropped) line.remove();
  offerMore(end);
}

/** @param {"earlier" | "later"} end */
function offerMore(end) {
  const edge = end === "earlier" ? byId("log-lines").firstElementChild : byId("log-lines").lastElementChild;
  const template = /** @type {HTMLTemplateElement} */ (byId(`log-${end}-template`));
  const button = /** @type {HTMLButtonElement} */ (template.content.firstElementChild?.cloneNode(true));
  button.value = edge?.id.slice(1) ?? "";
  // Swapped by htmx, so that a stream being replaced is closed.
  htmx.swap({ text: button.outerHTML, sourceElement: byId(`log-${end}`), target: byId(`log-${end}`), swap: "innerHTML" });
}

/** Shows the line that was linked to, or else the end. */
function open() {
  if (byId("log").hidden) return;
  const chosen = /** @type {HTMLElement | null} */ (document.querySelector(".log-line[data-chosen]"));
  if (!chosen) return scrollToEnd();
  byId("log-window").scrollTop += chosen.getBoundingClientRect().top - byId("log-window").getBoundingClientRect().top - 100;
}

// A busy log has dozens of events a second, too many to lay out one by one. While following, they
// are gathered and drawn together. A browser that falls behind draws only the newest, as the rest
// would scroll past unseen, and leaves those to the button for earlier lines.
const gatherMillis = 150;
const maxLinesAtOnce = 300;

/** @type {{html: string, lastLine: number}[]} */
let gathered = [];

function drawGathered() {
  if (gathered.length === 0) return;
  const { lastLine } = gathered[gathered.length - 1];
  const wasFollowing = followBox()?.checked;
  const from = wasFollowing ? gathered.findLastIndex((event) => event.lastLine <= lastLine - maxLinesAtOnce) + 1 : 0;
  const passesOver = from > 0 && !filtered();
  if (passesOver) byId("log-lines").replaceChildren();
  byId("log-lines").insertAdjacentHTML("beforeend", gathered.slice(passesOver ? from : 0).map((event) => event.html).join(""));
  gathered = [];
  if (passesOver) offerMore("earlier");
  if (!wasFollowing) return;
  trim("earlier");
  scrollToEnd();
}

/** In a filtered log, line numbers do not tell how many lines there are. */
const filtered = () => [...new FormData(/** @type {HTMLFormElement} */ (byId("log-filters"))).values()].some((value) => value !== "");

document.addEventListener("htmx:sse:before:message", (event) => {
  const { data, event: name, id } = event.detail.message;
  if (name || !followBox()?.checked) return drawGathered();
  event.preventDefault();
  if (gathered.length === 0) setTimeout(drawGathered, gatherMillis);
  gathered.push({ html: data, lastLine: Number(id) });
});

/** @type {{line: Element, top: number} | undefined} A line on screen, to keep where it is unless following. */
let anchor;

/** @param {Element} line */
const topOf = (line) => line.getBoundingClientRect().top - byId("log-window").getBoundingClientRect().top;

document.addEventListener("htmx:before:swap", ({ detail: { ctx } }) => {
  if (ctx.target?.id === "log" || ctx.target?.id === "log-body") gathered = [];
  if (ctx.target?.id !== "log-lines") return;
  drawGathered();
  const line = followBox()?.checked ? undefined : [...ctx.target.children].find((each) => topOf(each) >= 0);
  anchor = line && { line, top: topOf(line) };
});

document.addEventListener("htmx:after:settle", (event) => {
  const target = /** @type {Element} */ (event.target);
  if (target.id === "log" || target.id === "log-body") return open();
  if (target.id !== "log-lines") return;
  const lines = [...target.children];
  const inFirstHalf = anchor !== undefined && lines.indexOf(anchor.line) < lines.length / 2;
  trim(inFirstHalf ? "later" : "earlier");
  if (anchor) byId("log-window").scrollTop += topOf(anchor.line) - anchor.top;
  else scrollToEnd();
});

// Scrolling up stops following, and reaching the live end starts it again.
document.addEventListener(
  "scroll",
  (event) => {
    const box = followBox();
    const view = byId("log-window");
    if (event.target !== view || !box) return;
    const atEnd = view.scrollHeight - view.scrollTop - view.clientHeight < 8;
    box.checked = atEnd && !byId("log-later").querySelector("button");
  },
  { capture: true, passive: true },
);

document.addEventListener("change", (event) => {
  if (event.target !== followBox() || !followBox()?.checked) return;
  if (byId("log-later").querySelector("button")) /** @type {HTMLFormElement} */ (byId("log-filters")).requestSubmit();
  else scrollToEnd();
});

// A line's link goes to the address bar without loading the page again.
document.addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest(".log-line > a");
  if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  document.querySelector(".log-line[data-chosen]")?.removeAttribute("data-chosen");
  link.parentElement?.setAttribute("data-chosen", "");
  history.replaceState(history.state, "", link.href);
});

// The page polls for what its address says, so that choosing a line keeps it on that line's attempt.
document.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  if (ctx.sourceElement.id === "execution") ctx.request.action = location.pathname + location.search;
});

// When a retry begins, the page around the log moves on to it, and so must the log.
document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  if (ctx.target?.id !== "execution") return;
  const { attempt } = byId("attempts").dataset;
  if (attempt !== byId("log").dataset.attempt) {
    const query = attempt === "0" ? "" : `?attempt=${attempt}`;
    htmx.ajax("GET", location.pathname + query, { source: byId("log"), target: byId("log"), swap: "outerHTML" });
  }
});

// Six open streams block a seventh tab on HTTP/1.1. The extension closes one when its tab is hidden,
// but would open one in a tab that starts out hidden.
document.addEventListener("htmx:config:request", (event) => {
  if (document.hidden && event.detail.ctx.sourceElement.hasAttribute("hx-sse:connect")) event.preventDefault();
});

// The stream's last event.
document.addEventListener("done", () => {
  followBox()?.parentElement?.remove();
  byId("log-later").replaceChildren();
});

open();
