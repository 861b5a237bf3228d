// Selecting rows: those that are ticked, or all that the filters match.

import { byId, on } from "./dom.js";

const rowBoxes = () => /** @type {HTMLInputElement[]} */ ([...document.querySelectorAll("[data-select-row]")]);
const matchingBox = () => /** @type {HTMLInputElement | null} */ (document.getElementById("select-matching"));

function countSelection() {
  if (!byId("selection")) return;
  const chosen = rowBoxes().filter((box) => box.checked).length;
  const wholePage = chosen > 0 && chosen === rowBoxes().length;
  const matching = matchingBox();
  if (matching && !wholePage) matching.checked = false;
  byId("selection").hidden = chosen === 0;
  byId("selection-count").textContent = (matching?.checked && matching.dataset.count) || String(chosen);
  const all = /** @type {HTMLInputElement | null} */ (document.querySelector("[data-select-all]"));
  if (!all) return;
  all.checked = wholePage;
  all.indeterminate = chosen > 0 && !wholePage;
}

/** @param {boolean} checked */
function selectAll(checked) {
  for (const box of rowBoxes()) box.checked = checked;
  countSelection();
}

on("change", "[data-select-all]", (box) => selectAll(box.checked));
on("change", "[data-select-row]", countSelection);
on("change", "#select-matching", () => selectAll(true));

// Other filters match other jobs, which nobody has chosen.
on("input", "#filters", () => matchingBox()?.checked && selectAll(false));

document.addEventListener("htmx:after:swap", countSelection);
document.addEventListener("refresh", () => selectAll(false));
addEventListener("pageshow", countSelection);
