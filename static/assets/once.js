// A change is made once, however often it is pressed or sent.

const changes = '[hx-post]:not(form, input, select), form[hx-post] [type="submit"], #confirm button, #dialog [data-close]';

/** @param {Event} event */
function drop(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

// The second half of a double click may come after the answer, and land on what that has put there.
let clickedAt = 0;
addEventListener(
  "click",
  (event) => {
    const repeated = event.detail > 1 && event.timeStamp - clickedAt < 1500;
    clickedAt = event.timeStamp;
    if (repeated && event.target instanceof Element && event.target.closest(changes)) drop(event);
  },
  { capture: true },
);

// The same goes for Enter, held down or pressed twice.
let entered = { at: 0, target: /** @type {EventTarget | null} */ (null) };
addEventListener(
  "keydown",
  (event) => {
    if (event.key !== "Enter" || !(event.target instanceof Element) || !event.target.closest(`${changes}, form[hx-post] input`)) return;
    const repeated = event.repeat || (event.target === entered.target && event.timeStamp - entered.at < 500);
    entered = { at: event.timeStamp, target: event.target };
    if (repeated) drop(event);
  },
  { capture: true },
);

/**
 * The key of each change that has had no answer, by its address and body. Sent again, it has the same
 * key, by which the server knows whether it got there the first time.
 * @type {Map<string, string>}
 */
const unanswered = new Map();

/** @param {HtmxContext} ctx */
const describe = ({ request }) => `${request.action} ${request.body}`;

const newKey = () => [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  // An upload has no key: an import checks by itself that its plan still holds.
  if (ctx.request.method !== "POST" || !(ctx.request.body instanceof URLSearchParams)) return;
  const key = unanswered.get(describe(ctx)) ?? newKey();
  unanswered.set(describe(ctx), key);
  ctx.request.headers["Belfry-Once"] = key;
});

document.addEventListener("htmx:before:response", ({ detail: { ctx } }) => {
  // While the page is being left for another, its buttons can still be pressed.
  const { headers } = ctx.response;
  if (headers.has("Belfry-Portal") && !headers.has("HX-Redirect")) unanswered.delete(describe(ctx));
});

addEventListener("pageshow", () => unanswered.clear());
