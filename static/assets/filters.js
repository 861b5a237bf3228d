// Filters, and keeping the list under them in step with what they show.

import { on } from "./dom.js";

/** Set from a change to the filters until a list, or a refusal, has come for it. */
let unapplied = false;

on("input", "#filters", () => (unapplied = true));

/**
 * Sends each date with its time as one value, and leaves out what is empty.
 * @param {Element} form
 * @param {FormData} values
 */
function tidy(form, values) {
  for (const moment of form.querySelectorAll("[data-moment]")) {
    const [date, time] = moment.querySelectorAll("input");
    // A half-typed date is sent as something that the server refuses, since no date would mean any.
    if (time.value || date.validity.badInput) values.set(date.name, `${date.value}T${time.value}`);
  }
  for (const [name, value] of [...values]) if (value === "") values.delete(name);
}

document.addEventListener("htmx:config:request", (event) => {
  const { sourceElement, request } = event.detail.ctx;
  const filters = /** @type {HTMLFormElement | null} */ (document.getElementById("filters"));
  if (!filters) return;
  if (sourceElement === filters) return tidy(filters, request.body);
  // The list is that of earlier filters, as when their request failed. It is fetched again, and not acted on.
  if (unapplied && sourceElement.closest(filters.getAttribute("hx-target") ?? "")) {
    event.preventDefault();
    filters.dispatchEvent(new Event("submit", { cancelable: true }));
  }
});

document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  if (ctx.sourceElement.matches("#filters")) unapplied = false;
});

// A link that removes a filter was drawn with the page, before the other filters were changed.
on("click", "#filters a[href]", (element) => {
  const link = /** @type {HTMLAnchorElement} */ (/** @type {Element} */ (element));
  if (link.pathname !== location.pathname) return;
  const kept = new URLSearchParams(link.search);
  const query = new URLSearchParams(location.search);
  query.delete("cursor");
  for (const { name } of /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll('#filters [type="hidden"]'))) {
    if (!kept.has(name)) query.delete(name);
  }
  link.search = query.toString();
});
