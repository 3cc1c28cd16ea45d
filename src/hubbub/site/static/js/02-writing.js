// Replies, edits, deletions and previews in place.

const bodyOf = (item) => one(":scope > details", item) ?? item;

onClick(`.thread .c > details > form > a:is([href$="/reply"], [href$="/edit"], [href$="/delete"]), .whole > form > [href$="/edit"]`, (link) =>
  busy(link, async () => {
    const bar = link.parentNode;
    let form = one(`.compose[action="${link.getAttribute("href")}"]`);
    form ??= one(".compose", await load(link.href));
    const field = one("textarea", form);
    field?.removeAttribute("autofocus");
    bar.after(form);
    (field ?? one("button", form)).focus();
    field?.setSelectionRange(field.value.length, field.value.length);
  }),
);

onClick(":is(.thread, .whole) .cancel", (link) => {
  const form = link.closest("form");
  const field = one("textarea", form);
  if (field?.value == field?.defaultValue || confirm("Discard what you wrote?")) form.remove();
});

const WRITES = {
  reply(form, parent, comment) {
    const thread = one(".thread");
    if (!document.getElementById(comment.id)) thread.dataset.count++;
    document.getElementById(comment.id)?.remove();
    comment.classList.toggle("op", one("header a", comment).textContent == one(".whole .meta a:not(.where)")?.textContent);
    if (parent.matches(".c")) form.replaceWith(comment);
    else {
      thread.prepend(comment);
      form.reset();
      one(".preview", form)?.remove();
      // The same words again are then a new comment, and no longer a double click.
      form.key.value += "+";
    }
    comment.tabIndex = -1;
    comment.focus();
  },
  edit(form, item, edited) {
    if (!item.matches(".c")) return item.replaceWith(edited);
    for (const part of ["header", ".md"]) one(part, item).replaceWith(one(part, edited));
    form.remove();
  },
  delete(form, comment) {
    if (!one(".c, .more", comment)) return comment.remove();
    one("header", comment).innerHTML = "<i>[deleted]</i>";
    for (const part of all(":scope > :is(.md, form, .notice)", bodyOf(comment))) part.remove();
  },
};

onSubmit(/^\/do\/\w+\/(reply|edit|delete)$/, (form, button, address) => {
  if (!form.closest("#comments, .whole")) return false;
  const [, , id, action] = address.split("/");
  busy(form, async () => {
    one(".notice", form)?.remove();
    try {
      const answer = ready(await load(address, new FormData(form)));
      WRITES[action](form, document.getElementById(id), answer.firstElementChild);
    } catch (error) {
      // Even when the login has lapsed: leaving the page would lose the text.
      form.prepend(element("p", { className: "notice bad", role: "alert", textContent: error.message }));
    }
  });
});

function preview(field) {
  busy(field, async () => {
    const shown = await load("/preview", { body: field.value });
    const holder = field.closest(".field") ?? field.parentNode;
    const box = one(".preview", holder) ?? holder.appendChild(element("div", { className: "preview md", ariaLive: "polite" }));
    box.replaceChildren(shown.childElementCount ? shown : "There is nothing to preview yet.");
  });
}

onSubmit(/^\/preview$/, (form) => preview(one("textarea[name=body]", form)));

// A form with a Preview button of its own keeps it, and the others get one.
for (const field of all("textarea[data-markdown]")) {
  if (one('[formaction="/preview"]', field.form)) continue;
  const button = one("button[name=preview]", field.form) ?? element("button", { textContent: "Preview" });
  Object.assign(button, { type: "button", className: "small", onclick: () => preview(field) });
  field.parentNode.appendChild(element("p", { className: "previewer" })).append(button);
}
