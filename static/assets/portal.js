// What the portal needs beyond HTML and htmx: preferences, dialogs and focus here, and the rest in modules.

import { ask, byId, dialogById, on } from "./dom.js";
import "./filters.js";
import "./grants.js";
import "./graph.js";
import "./once.js";
import "./placeholders.js";
import "./requests.js";
import "./schedule.js";
import "./selection.js";
import "./typed.js";

// Preferences are cookies, because the server draws the pages.

/**
 * @param {string} name
 * @param {string} value
 * @returns {boolean} whether the cookie changed
 */
function prefer(name, value) {
  const cookie = `belfry_${name}=${encodeURIComponent(value)}`;
  const stored = () => document.cookie.split("; ").includes(cookie);
  if (stored()) return false;
  document.cookie = `${cookie}; path=${document.body.dataset.home}; max-age=31536000; samesite=lax`;
  return stored();
}

if (prefer("zone", Intl.DateTimeFormat().resolvedOptions().timeZone) && byId("sidebar")) location.reload();

on("click", "[data-prefer]", (button) => {
  prefer(button.name, button.value);
  if (button.name === "language") return location.reload();
  document.documentElement.dataset.theme = button.value;
  for (const other of document.querySelectorAll('[data-prefer][name="theme"]')) {
    other.ariaPressed = String(other === button);
  }
});

// Dialogs, menus, toasts and focus.

document.addEventListener("htmx:confirm", async (event) => {
  event.preventDefault();
  const { ctx, issueRequest, dropRequest } = event.detail;
  if (await ask(ctx.confirm ?? "", ctx.sourceElement.textContent?.trim() || ctx.sourceElement.ariaLabel || "")) issueRequest();
  else dropRequest();
});

/** @param {ParentNode} root */
function focusFirstError(root) {
  const invalid = /** @type {HTMLElement | null} */ (root.querySelector('[aria-invalid="true"], [data-refusal]'));
  invalid?.closest("details")?.setAttribute("open", "");
  invalid?.focus();
}

focusFirstError(document);

document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  const target = ctx.hx?.retarget ? document.querySelector(ctx.hx.retarget) : ctx.target;
  if (target instanceof HTMLDialogElement && target.hasChildNodes() && ctx.swap !== "none") target.showModal();
  if (target instanceof HTMLFormElement || target instanceof HTMLDialogElement) focusFirstError(target);
});

// The server sends this after a change.
document.addEventListener("refresh", () => dialogById("dialog").close());

// A page that Back brings out of the browser's cache shows what was true when it was left.
addEventListener("pageshow", ({ persisted }) => persisted && document.dispatchEvent(new Event("refresh")));

on("click", "[data-close]", (button, event) => {
  if (button.closest(".toast")) return button.closest(".toast")?.remove();
  // A form that has been sent cannot be called back, so Cancel must not seem to have done that.
  if (button.closest("form.htmx-request")) return event.preventDefault();
  if (button.closest("dialog")) event.preventDefault();
  button.closest("dialog")?.close();
});
on("animationend", ".toast", (toast) => toast.remove());
on("click", ".menu-item", (item) => /** @type {HTMLElement | null} */ (item.closest("[popover]"))?.hidePopover());
on("input", '[aria-invalid="true"]', (input) => {
  input.removeAttribute("aria-invalid");
  for (const error of byId(`${input.id}-notes`)?.querySelectorAll("[data-error]") ?? []) error.remove();
});
on("focusin", "[data-select-text]", (input) => input.select());

// A browser sends a half-typed date or number as empty, which would mean "for ever" or "everything".
document.addEventListener("htmx:config:request", (event) => {
  const { sourceElement, request, target } = event.detail.ctx;
  if (request.method === "GET" && target !== byId("dialog")) return;
  const inputs = sourceElement.closest("form, main")?.querySelectorAll("input") ?? [];
  const halfTyped = [...inputs].find((input) => input.validity.badInput && input.checkVisibility());
  if (!halfTyped) return;
  event.preventDefault();
  halfTyped.reportValidity();
});

document.addEventListener("keydown", (event) => {
  const typing = event.target instanceof Element && event.target.closest("input:not([type=checkbox]), textarea, select");
  const search = /** @type {HTMLInputElement | null} */ (document.querySelector('input[type="search"]'));
  if (event.key !== "/" || event.ctrlKey || event.metaKey || typing || !search) return;
  event.preventDefault();
  search.select();
});
