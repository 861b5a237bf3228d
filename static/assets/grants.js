// A form of grants asks for the groups of a role only while that role is ticked.

document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || target.name !== "roles") return;
  for (const field of target.form?.querySelectorAll("[data-with-role]") ?? []) {
    if (field.getAttribute("data-with-role") === target.value) field.toggleAttribute("hidden", !target.checked);
  }
});
