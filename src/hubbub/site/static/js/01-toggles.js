// Votes, joins and saves show at once, and go back if the site refuses.

function voteIn(form) {
  return form.up.ariaPressed == "true" ? 1 : form.down.ariaPressed == "true" ? -1 : 0;
}

function showVote(form, direction) {
  const score = one("b", form);
  if (/^-?\d+$/.test(score.textContent)) score.textContent = +score.textContent + direction - voteIn(form);
  form.up.ariaPressed = direction > 0;
  form.down.ariaPressed = direction < 0;
}

onSubmit(/^\/do\/\w+\/vote$/, (form, button, address) => {
  const pressed = button.name == "up" ? 1 : -1;
  const direction = pressed == voteIn(form) ? 0 : pressed;
  form.stored ??= voteIn(form);
  showVote(form, direction);
  // One at a time, so that the last click is the last to arrive.
  const turn = (form.queue = Promise.resolve(form.queue)
    .then(() => ask(address, { [button.name]: direction ? "" : "undo" }))
    .then(() => (form.stored = direction), fail)
    .then(() => form.queue == turn && showVote(form, form.stored)));
});

onSubmit(/^\/r\/\w+\/(join|leave)$/, (form, button, address) => {
  busy(form, async () => {
    await ask(address, {});
    const joined = address.endsWith("join");
    form.setAttribute("action", address.replace(/\w+$/, joined ? "leave" : "join"));
    Object.assign(one("button", form), { textContent: joined ? "Leave" : "Join", className: joined ? "" : "primary" });
  });
});

onSubmit(/^\/do\/\w+\/(un)?save$/, (form, button, address) => {
  busy(button, async () => {
    await ask(address, {});
    const saved = address.endsWith("/save");
    const item = address.replace(/\w+$/, "");
    for (const each of new Set([button, ...all(`[formaction="${address}"]`)])) {
      each.setAttribute("formaction", item + (saved ? "unsave" : "save"));
      each.textContent = saved ? "Unsave" : "Save";
    }
  });
});

onSubmit(/^\/do\/\w+\/hide$/, (form, button, address) => {
  const post = form.closest(".items > .post");
  if (!post) return false;
  busy(form, async () => {
    await ask(address, {});
    post.remove();
    toast("The post is hidden.");
  });
});
