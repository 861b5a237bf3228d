// What the portal needs beyond HTML and htmx: preferences, dialogs and selection.

import { byId, dialogById, on } from "./dom.js";
import "./placeholders.js";
import "./requests.js";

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

document.addEventListener("htmx:confirm", (event) => {
  event.preventDefault();
  const { ctx, issueRequest, dropRequest } = event.detail;
  const dialog = dialogById("confirm");
  byId("confirm-question").textContent = ctx.confirm ?? "";
  byId("confirm-yes").textContent = ctx.sourceElement.textContent;
  dialog.returnValue = "";
  dialog.addEventListener("close", () => (dialog.returnValue === "yes" ? issueRequest() : dropRequest()), { once: true });
  dialog.showModal();
});

/** @param {ParentNode} root */
function focusFirstError(root) {
  const invalid = /** @type {HTMLElement | null} */ (root.querySelector('[aria-invalid="true"], [data-refusal]'));
  invalid?.closest("details")?.setAttribute("open", "");
  invalid?.focus();
}

focusFirstError(document);

document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  if (ctx.target instanceof HTMLDialogElement && ctx.target.hasChildNodes()) ctx.target.showModal();
  if (ctx.target instanceof HTMLFormElement) focusFirstError(ctx.target);
  countSelection();
});

// The server sends this after a change.
document.addEventListener("refresh", () => {
  dialogById("dialog").close();
  selectAll(false);
});

on("click", "[data-close]", (button, event) => {
  if (button.closest("dialog")) event.preventDefault();
  button.closest("dialog")?.close();
  button.closest(".toast")?.remove();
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
  const { sourceElement, request } = event.detail.ctx;
  if (request.method === "GET") return;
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

// The schedule is saved from whichever was edited last: the builder or the expression.
on("input", "[data-source]", (part) => {
  /** @type {HTMLInputElement} */ (byId("schedule-source")).value = part.dataset.source ?? "";
});

// Selecting rows.

const rowBoxes = () => /** @type {HTMLInputElement[]} */ ([...document.querySelectorAll("[data-select-row]")]);

function countSelection() {
  const chosen = rowBoxes().filter((box) => box.checked).length;
  if (!byId("selection")) return;
  byId("selection").hidden = chosen === 0;
  byId("selection-count").textContent = String(chosen);
  const all = /** @type {HTMLInputElement | null} */ (document.querySelector("[data-select-all]"));
  if (!all) return;
  all.checked = chosen > 0 && chosen === rowBoxes().length;
  all.indeterminate = chosen > 0 && !all.checked;
}

/** @param {boolean} checked */
function selectAll(checked) {
  for (const box of rowBoxes()) box.checked = checked;
  countSelection();
}

on("change", "[data-select-all]", (box) => selectAll(box.checked));
on("change", "[data-select-row]", countSelection);
