// Runs before each page's own scripts, and lets a test's steps be right however slow the machine is.
(() => {
  const timers = new Set();
  const requests = new Set();
  let leaving = false;
  let aim;
  let toasts = [];

  // Short timers are the delays between typing and its request.
  const { setTimeout, clearTimeout } = window;
  window.setTimeout = (callback, delay, ...args) => {
    const id = setTimeout(() => {
      timers.delete(id);
      callback(...args);
    }, delay);
    if (delay <= 300) timers.add(id);
    return id;
  };
  window.clearTimeout = (id) => {
    timers.delete(id);
    clearTimeout(id);
  };

  // Polls and live logs never end, so they do not count.
  addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
    if (ctx.sourceEvent?.type !== "every" && !ctx.sourceElement.hasAttribute("hx-sse:connect")) requests.add(ctx);
  });
  addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
    requests.delete(ctx);
    leaving ||= ctx.keepIndicators === true; // It was told to go elsewhere.
  });
  addEventListener("beforeunload", ({ isTrusted }) => (leaving ||= isTrusted));
  addEventListener("pageshow", ({ persisted }) => (leaving &&= !persisted));

  // A poll can move things between aiming and clicking. A click that misses does nothing.
  const judge = (event) => {
    if (!aim || !event.isTrusted) return;
    if ([aim, ...(aim.labels ?? [])].some((element) => element.contains(event.target))) {
      aim = undefined;
      return;
    }
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener("click", judge, { capture: true });

  // A toast leaves by itself, perhaps before a test has looked.
  const keep = ({ target }) => target.matches(".toast") && toasts.push(target.innerText);
  addEventListener("animationend", keep, { capture: true });

  window.watcher = {
    atRest() {
      // While it asks for a sign-in, the page's own requests are waiting for the visitor.
      const scope = document.querySelector("#sign-in-again[open]");
      const waiting = [...requests].some((ctx) => !scope || scope.contains(ctx.sourceElement));
      return document.readyState === "complete" && !leaving && !waiting && timers.size === 0;
    },
    aimAt(element) {
      aim = element;
      toasts = [];
    },
    missed: () => aim !== undefined,
    toasted: (text) => toasts.some((toast) => toast.includes(text)),
  };
})();
