// An item's page of options, shown as a menu beside its link.

function closeMenus(except) {
  for (const menu of all(".popup, details.menu[open]")) {
    if (menu.contains(except)) continue;
    if (menu.link) {
      menu.link.ariaExpanded = false;
      menu.remove();
    } else menu.open = false;
  }
}

onClick('form[action$="/vote"] > a[href^="/do/"][href$="/"]', (link) =>
  busy(link, async () => {
    if (link.ariaExpanded == "true") return closeMenus(null);
    const menu = Object.assign(one(".actions", await load(link.href)), { link, className: "actions popup" });
    const item = link.closest(".post, .c");
    closeMenus(null);
    link.parentNode.after(menu);
    link.ariaExpanded = true;
    if (navigator.clipboard) one(".share", menu).textContent = "Copy link";
    const [frame, spot] = [item, link].map((each) => each.getBoundingClientRect());
    menu.style.top = `${spot.bottom - frame.top}px`;
    menu.style.left = `${Math.min(spot.left, document.body.clientWidth - menu.offsetWidth - 8) - frame.left}px`;
    one("a", menu).focus();
  }),
);

if (navigator.clipboard) {
  onClick(".popup .share", (link) =>
    busy(link, async () => {
      await navigator.clipboard.writeText(link.href);
      closeMenus(null);
      toast("The link is copied.");
    }),
  );
}

document.addEventListener("click", (event) => event.defaultPrevented || closeMenus(event.target));
document.addEventListener("keydown", (event) => {
  if (event.key != "Escape") return;
  one(".popup")?.link.focus();
  closeMenus(null);
});

// On a phone the sections are a strip, and the current one may lie past its edge.
const currentSection = one(".area [aria-current]");
if (currentSection) currentSection.parentNode.scrollLeft = currentSection.offsetLeft - innerWidth / 3;
