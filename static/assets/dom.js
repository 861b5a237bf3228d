// Finding elements, hearing their events, and speaking to the viewer.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
export const dialogById = (id) => /** @type {HTMLDialogElement} */ (byId(id));

/**
 * Handles an event on any element that matches the selector, now or after a swap, before htmx does.
 * @param {string} type
 * @param {string} selector
 * @param {(element: HTMLInputElement, event: Event) => void} handle
 */
export function on(type, selector, handle) {
  /** @param {Event} event */
  const listener = (event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (element) handle(/** @type {HTMLInputElement} */ (element), event);
  };
  document.addEventListener(type, listener, { capture: true });
}

/**
 * @param {string} question
 * @param {string} yes The label of the button that agrees.
 * @returns {Promise<boolean>} whether the viewer agreed
 */
export function ask(question, yes) {
  const dialog = dialogById("confirm");
  byId("confirm-question").textContent = question;
  byId("confirm-yes").textContent = yes;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

/**
 * Shows an error. A form's stands above its last button, where it covers nothing and no dialog hides it.
 * @param {Element} toast
 * @param {Element} source What made the request that failed.
 */
export function showError(toast, source) {
  const form = source.matches("form[hx-post]") && source.checkVisibility() ? source : undefined;
  const buttons = [...(form?.children ?? [])].findLast((child) => child.querySelector('[type="submit"]'));
  if (!buttons) return byId("toasts").append(toast);
  toast.setAttribute("role", "alert");
  buttons.before(toast);
  toast.scrollIntoView({ block: "center" });
}

/**
 * @param {string} id Of a template that holds a toast.
 * @param {Element} source
 */
export function showErrorFrom(id, source) {
  const toast = /** @type {HTMLTemplateElement} */ (byId(id)).content.firstElementChild;
  showError(/** @type {Element} */ (toast?.cloneNode(true)), source);
}
