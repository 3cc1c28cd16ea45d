// More comments in place, and lists without end.

function withoutRepeats(items) {
  return [...items].filter((item) => !document.getElementById(item.id || one(".c", item)?.id));
}

onClick('.thread .more[href^="?"]', (link) =>
  busy(link, async () => {
    const found = withoutRepeats(ready(one(".thread", await load(link.href))).children);
    link.replaceWith(...found);
    if (found[0]) Object.assign(found[0], { tabIndex: -1 }).focus({ preventScroll: true });
  }),
);

const list = one(".items:not(.alone)");
const nextLink = () => one(".items + .pager a");
// History keeps addresses and not markup, so what has been removed since does not come back with Back.
const loadedPages = [];

async function appendPage(address) {
  const page = await load(address);
  list.append(...withoutRepeats(ready(one(".items", page) ?? parse("")).children));
  loadedPages.push(address);
  const next = one(".items + .pager a", page);
  if (next) nextLink().href = next.getAttribute("href");
  else nextLink().parentNode.remove();
}

function rememberPlace() {
  const item = all(".post, .c", list).find((each) => each.getBoundingClientRect().top >= 0);
  history.replaceState({ pages: loadedPages, id: item?.id, top: item?.getBoundingClientRect().top, y: scrollY }, "");
}

async function scrollEndlessly() {
  const place = history.state;
  if (place?.pages?.length && performance.getEntriesByType("navigation")[0]?.type == "back_forward") {
    await busy(list, async () => {
      for (const address of place.pages) if (nextLink()) await appendPage(address);
    });
    const item = document.getElementById(place.id);
    scrollTo(0, item ? scrollY + item.getBoundingClientRect().top - place.top : place.y);
  }
  let pause;
  addEventListener("scroll", () => {
    clearTimeout(pause);
    pause = setTimeout(rememberPlace, 200);
  });
  addEventListener("click", rememberPlace, true);
  const link = nextLink();
  if (!link) return;
  const watcher = new IntersectionObserver(
    (entries) =>
      entries.at(-1).isIntersecting &&
      busy(link, async () => {
        await appendPage(link.href);
        // A short page may leave the link in view, and only a new watch reports that.
        watcher.disconnect();
        watcher.observe(link);
      }),
    { rootMargin: "800px" },
  );
  watcher.observe(link);
}

if (list && nextLink()) scrollEndlessly();
