// What has been typed into a form is not lost without a warning.

import { ask, byId, dialogById, on } from "./dom.js";

/** @type {Set<Element>} The forms that hold input which is not saved. */
const edited = new Set();

/** A form that shows a status has done its work. @param {Element} form */
const holdsInput = (form) => form.checkVisibility() && !form.querySelector('[role="status"]');

on("input", "form[hx-post]:not([data-saves-nothing])", (form) => {
  if (byId("sidebar") && !form.closest("#sign-in-again")) edited.add(form);
});

document.addEventListener("htmx:before:response", ({ detail: { ctx } }) => {
  const { status, headers } = ctx.response;
  const saved = status < 400 && (headers.has("HX-Redirect") || headers.get("HX-Trigger") === "refresh");
  if (saved) edited.delete(ctx.sourceElement);
});

// A form that stays on the page starts afresh, so that pressing its button again repeats nothing.
document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  if (ctx.sourceElement instanceof HTMLFormElement && ctx.response?.status < 400 && ctx.hx?.trigger === "refresh") ctx.sourceElement.reset();
});

addEventListener("beforeunload", (event) => {
  if ([...edited].some(holdsInput)) event.preventDefault();
});

// Cancel says what it does, but Escape is also pressed to close a list of suggestions.
addEventListener("keydown", async (event) => {
  const dialog = dialogById("dialog");
  const onTop = dialog.open && document.querySelectorAll("dialog[open]").length === 1;
  if (event.key !== "Escape" || event.isComposing || !onTop || ![...edited].some((form) => dialog.contains(form))) return;
  event.preventDefault();
  const { question = "", answer = "" } = byId("discard-typed").dataset;
  if (await ask(question, answer)) dialog.close();
});

// A choice, such as that of a handler, swaps in inputs of its own. Choosing it again brings back what they held.

/** @typedef {{ name: string, value: string, checked: boolean, ticks: boolean }} Typed */
/** @type {WeakMap<Element, { shown: string, typed: Map<string, Typed[]> }>} */
const choices = new WeakMap();

/** @param {Element} choice */
function inputsOf(choice) {
  const part = document.querySelector(choice.getAttribute("hx-target") ?? "");
  return /** @type {HTMLInputElement[]} */ ([...(part?.querySelectorAll("input:not([type=hidden], [type=file]), textarea, select") ?? [])]);
}

/** @param {Element} element @returns {element is HTMLSelectElement} */
const isChoice = (element) => element.matches("form[hx-post] select[hx-get][hx-target]");

document.addEventListener("htmx:before:swap", ({ detail: { ctx } }) => {
  const choice = ctx.sourceElement;
  if (!isChoice(choice)) return;
  const drawn = [...choice.options].find((option) => option.defaultSelected) ?? choice.options[0];
  const memory = choices.get(choice) ?? { shown: drawn.value, typed: new Map() };
  const inputs = inputsOf(choice).map(({ name, value, checked, type }) => ({ name, value, checked, ticks: type === "checkbox" || type === "radio" }));
  memory.typed.set(memory.shown, inputs);
  choices.set(choice, memory);
});

document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  const choice = ctx.sourceElement;
  const memory = choices.get(choice);
  if (!memory || !isChoice(choice) || ctx.response.status >= 400) return;
  memory.shown = choice.value;
  for (const input of inputsOf(choice)) {
    const earlier = memory.typed.get(choice.value)?.find(({ name, value, ticks }) => name === input.name && (!ticks || value === input.value));
    if (earlier?.ticks) input.checked = earlier.checked;
    else if (earlier) input.value = earlier.value;
    if (earlier?.value && !earlier.ticks) input.closest("details")?.setAttribute("open", "");
  }
});
