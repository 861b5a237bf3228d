// The schedule editor's manners.

import { byId, on } from "./dom.js";

// The schedule is saved from whichever was edited last: the builder or the expression.
on("input", "[data-source]", (part) => {
  /** @type {HTMLInputElement} */ (byId("schedule-source")).value = part.dataset.source ?? "";
});

// A policy that skips missed times was set for a schedule with more to come. It would lose a once
// schedule its only run, so it gives way to the default until the viewer chooses it again.
let skipPutAside = false;

on("change", '[name="schedule.kind"]', (kind) => {
  const misfire = /** @type {HTMLSelectElement} */ (kind.form?.elements.namedItem("misfire"));
  if (skipPutAside && misfire.value === "") misfire.value = "skip";
  skipPutAside = kind.value === "once" && !kind.defaultChecked && misfire.value === "skip";
  if (skipPutAside) misfire.value = "";
});
on("change", '[name="misfire"]', () => (skipPutAside = false));
