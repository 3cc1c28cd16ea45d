// j and k move between items, Enter opens one, and Ctrl+Enter sends a form.

function step(by) {
  const items = all(".post, .said, .thread .c").filter((item) => !item.closest("details:not([open])"));
  const at = items.indexOf(one(".chosen"));
  const item = at < 0 ? items.find((each) => each.getBoundingClientRect().top >= 0) : items[at + by];
  if (!item) return;
  one(".chosen")?.classList.remove("chosen");
  item.classList.add("chosen");
  item.tabIndex = -1;
  item.focus({ preventScroll: true });
  item.firstElementChild.scrollIntoView({ block: "center" });
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const withControl = event.ctrlKey || event.metaKey;
  const inField = target.matches("input, textarea, select");
  if (key == "Enter" && withControl && inField && target.form) {
    event.preventDefault();
    // Always by a button, since its name may say what the form is to do.
    target.form.requestSubmit(one("button.primary", target.form) ?? one("button:not([type=button])", target.form));
  } else if (withControl || event.altKey || inField) return;
  else if (key == "j" || key == "k") step(key == "j" ? 1 : -1);
  else if (key == "Enter" && target.matches(".chosen:not(.whole)")) one("h2 a, .said > .meta a + a, summary", target)?.click();
});
