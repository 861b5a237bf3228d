// A workflow's graph can be far larger than its card.

import { byId, on } from "./dom.js";

// It opens at the step that the page is about, and only the graph scrolls, not the page.
const graph = byId("graph");
const step = graph?.querySelector("[data-current]");
if (graph && step) {
  const frame = graph.getBoundingClientRect();
  const box = step.getBoundingClientRect();
  if (box.right > frame.right) graph.scrollLeft = box.left - frame.left - (frame.width - box.width) / 2;
  if (box.bottom > frame.bottom) graph.scrollTop = box.top - frame.top - (frame.height - box.height) / 2;
}

// On a phone the grid scrolls too, and its newest runs are at the right.
const gridFrame = byId("run-grid")?.parentElement;
if (gridFrame) gridFrame.scrollLeft = gridFrame.scrollWidth;

// Enter in the search for upstream jobs would save the job.
on("keydown", "[data-no-submit]", (_, event) => {
  if (/** @type {KeyboardEvent} */ (event).key === "Enter") event.preventDefault();
});

// The overlap policy that skips a due time has a step wait instead, so its words follow the schedule's kind.
function wordOverlap() {
  const option = document.querySelector('[data-step-words] > [value="forbid"]');
  if (!(option instanceof HTMLOptionElement)) return;
  option.dataset.words ??= option.text;
  const isStep = document.querySelector('[name="schedule.kind"][value="after"]:checked');
  option.text = (isStep && option.parentElement?.dataset.stepWords) || option.dataset.words;
}
wordOverlap();
on("change", '[name="schedule.kind"]', wordOverlap);
document.addEventListener("htmx:after:swap", wordOverlap);
