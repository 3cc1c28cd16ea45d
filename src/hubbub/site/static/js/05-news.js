// A pill that says how many posts or comments have come since the page was opened.

const POLL_MS = 30000;
const watched = one("[data-poll]");

async function poll() {
  const response = await ask(watched.dataset.poll);
  const text = await response.text();
  const ofThread = watched.matches(".thread");
  // By the server's clock, since the reader's may be wrong.
  const opened = (Date.parse(response.headers.get("date")) || Date.now()) - (Date.now() - performance.timeOrigin);
  const isNew = ([id, seconds]) => seconds * 1000 > opened - 2000 && !document.getElementById(id);
  const count = ofThread ? text - watched.dataset.count : text.split("\n").map((line) => line.split(" ")).filter(isNew).length;
  one(".pill")?.remove();
  if (count < 1) return;
  const href = ofThread ? new URL(one("[rel=canonical]").href).pathname + "?sort=new" : one('.controls a[href$="/new"]').href;
  const textContent = `${count} new ${ofThread ? "comment" : "post"}${count > 1 ? "s" : ""}`;
  one(".content").append(element("a", { className: "button primary pill", href, textContent }));
}

if (watched) setInterval(() => document.hidden || poll().catch(() => {}), POLL_MS);
