// A button in the job form types its placeholder into the param that was last in use.

import { on } from "./dom.js";

const params = '#job-params :is(input:not([type=checkbox], [type=hidden]), textarea)[name^="params."]';

/** @type {HTMLInputElement | null} */
let lastParam = null;

on("focusin", params, (input) => (lastParam = input));

on("click", "[data-placeholder]", (button) => {
  const fallback = /** @type {HTMLInputElement | null} */ (document.querySelector("#job-params [data-secret-param]"));
  const wholeOnly = button.dataset.placeholder === "whole";
  const input = lastParam?.isConnected && (!wholeOnly || "secretParam" in lastParam.dataset) ? lastParam : fallback;
  if (!input) return;
  if (wholeOnly) input.value = "";
  // A reference is no secret, so it is shown, unless something typed before it could be one.
  if (input.type === "password" && /^((Bearer|Basic|Token) )?$/i.test(input.value)) input.type = "text";
  input.setRangeText(button.value, input.selectionStart ?? 0, input.selectionEnd ?? 0, "end");
  input.dispatchEvent(new Event("input", { bubbles: true }));
  input.focus();
});
