// The manners of requests: when to poll, and what to do when one fails or its sign-in has ended.

import { byId, dialogById, showError, showErrorFrom } from "./dom.js";

/** @param {HTMLElement} region */
function inUse(region) {
  const selection = getSelection();
  return (
    (selection?.type === "Range" && selection.containsNode(region, true)) ||
    region.matches(".htmx-request, :has([data-select-row]:checked, :popover-open)") ||
    document.querySelector("dialog[open]") !== null
  );
}

/**
 * Leaving a page fails its open requests, which is no outage. A page that is being left does not
 * last until a failure is reported.
 * @type {typeof fetch}
 */
async function fetchPatiently(address, options) {
  try {
    const response = await fetch(address, options);
    if (response.headers.get("Content-Type") !== "text/event-stream") await response.clone().arrayBuffer();
    return response;
  } catch (error) {
    if (!options?.signal?.aborted) await new Promise((resolve) => setTimeout(resolve, 1000));
    throw error;
  }
}

/** @returns {Promise<boolean>} whether the viewer signed in, and did not cancel */
async function askToSignIn() {
  const dialog = dialogById("sign-in-again");
  dialog.returnValue = "";
  await htmx.ajax("GET", dialog.dataset.address ?? "", { source: dialog, target: dialog, swap: "innerHTML" });
  if (dialog.open) await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  dialog.replaceChildren();
  return dialog.returnValue === "signed-in";
}

document.addEventListener("signed-in", () => {
  dialogById("sign-in-again").returnValue = "signed-in";
  dialogById("sign-in-again").close();
});

/** @type {Promise<boolean> | undefined} One question serves every request that is waiting. */
let signingIn;

/**
 * The server leads to the sign-in page when a sign-in has ended. That would lose what a form holds,
 * so with one open the request waits for a sign-in above the page, and is sent again.
 * @type {typeof fetch}
 */
async function fetchSignedIn(address, options) {
  const response = await fetchPatiently(address, options);
  const formIsOpen = [...document.querySelectorAll("form[hx-post]")].some((form) => form.getClientRects().length > 0);
  if (!response.headers.has("Belfry-Signed-Out") || !formIsOpen) return response;
  signingIn ??= askToSignIn().finally(() => (signingIn = undefined));
  if (!(await signingIn)) throw new DOMException("The viewer did not sign in", "AbortError");
  return fetchSignedIn(address, options);
}

/**
 * A browser refuses to send a file that has changed on disk since it was chosen, and says only that
 * the request failed.
 * @param {Element} source
 */
async function requireUnchangedFiles(source) {
  for (const input of /** @type {NodeListOf<HTMLInputElement>} */ (source.querySelectorAll('input[type="file"]'))) {
    try {
      await input.files?.[0]?.slice(0, 1).arrayBuffer();
    } catch {
      input.value = "";
      showErrorFrom("file-changed", source);
      input.focus({ preventScroll: true });
      throw new DOMException("The file has changed", "AbortError");
    }
  }
}

document.addEventListener("htmx:config:request", (event) => {
  const { sourceElement, sourceEvent, request } = event.detail.ctx;
  // Someone else may have signed in since, here or in another tab. The server then refuses the request.
  const { drawnFor } = document.body.dataset;
  if (drawnFor) request.headers["Belfry-Drawn-For"] = drawnFor;
  if (!sourceElement.hasAttribute("hx-sse:connect")) {
    event.detail.ctx.fetch = (address, options) => requireUnchangedFiles(sourceElement).then(() => fetchSignedIn(address, options));
  }
  if (sourceEvent?.type === "every") {
    request.headers["Belfry-Poll"] = "true";
    if (document.hidden || inUse(sourceElement)) event.preventDefault();
  }
  // An error stays on screen until the viewer tries something else.
  if (sourceEvent?.type === "every" || sourceEvent?.type === "refresh") return;
  document.querySelector("#toasts .tone-bad")?.remove();
  if (request.method === "POST") sourceElement.querySelector(":scope > .toast")?.remove();
});

// The server answers by the ids of a request's source and target. htmx reads them from a property,
// which in a form with an input called "id" is that input.
document.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  for (const [header, element] of Object.entries({ "HX-Source": ctx.sourceElement, "HX-Target": ctx.target })) {
    if (element instanceof HTMLFormElement) ctx.request.headers[header] = `form#${element.getAttribute("id") ?? ""}`;
  }
});

// The server sends a form's failure as a toast, which would cover the form's buttons.
document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  const toast = document.querySelector("#toasts .tone-bad:last-child");
  if (toast && ctx.response?.status >= 400 && ctx.sourceElement.matches("form[hx-post]") && !ctx.hx?.trigger) showError(toast, ctx.sourceElement);
});

let freshAt = Date.now();

function showStale() {
  const seconds = Math.round((freshAt - Date.now()) / 1000);
  const words = new Intl.RelativeTimeFormat(document.documentElement.lang);
  byId("stale-age").textContent = seconds > -120 ? words.format(seconds, "second") : words.format(Math.round(seconds / 60), "minute");
  byId("stale").hidden = false;
}

function showFresh() {
  freshAt = Date.now();
  byId("stale").hidden = true;
}

// A page that does not poll has to ask, to learn that Belfry is back.
setInterval(async () => {
  if (byId("stale").hidden || document.hidden || document.querySelector('[hx-trigger*="every"]')) return;
  const answer = await fetch(`${document.body.dataset.home}healthz`, { cache: "no-store" }).catch(() => undefined);
  if (answer?.ok) showFresh();
  else if (!byId("stale").hidden) showStale();
}, 3000);

/** @param {HtmxContext} [ctx] */
function showUnanswered(ctx) {
  if (ctx?.request.method !== "POST" || ctx.sourceElement.matches("input, select")) return showStale();
  showErrorFrom(ctx.sourceElement.matches("form") ? "unanswered-form" : "unanswered-action", ctx.sourceElement);
}

document.addEventListener("htmx:error", (event) => showUnanswered(event.detail.ctx));

document.addEventListener("htmx:before:response", (event) => {
  const { ctx } = event.detail;
  // An answer from something else, such as a proxy's 502 page, must not be swapped in.
  if (!ctx.response.headers.has("Belfry-Portal")) event.preventDefault();
  if (event.defaultPrevented) return showUnanswered(ctx);
  if (ctx.response.status >= 500 && ctx.sourceEvent?.type === "every") return showStale();
  showFresh();
});
