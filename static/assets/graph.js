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

// Enter in the search for upstream jobs would save the job.
on("keydown", "[data-no-submit]", (_, event) => {
  if (/** @type {KeyboardEvent} */ (event).key === "Enter") event.preventDefault();
});
