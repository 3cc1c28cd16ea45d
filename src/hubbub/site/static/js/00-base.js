// Every file here is part of one module. Script only saves reloads: each action also works without it.

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

const TOAST_MS = 5000;

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function parse(html) {
  return element("template", { innerHTML: html }).content;
}

function toast(message) {
  one(".toast")?.remove();
  const note = document.body.appendChild(element("p", { className: "toast", role: "alert", textContent: message }));
  setTimeout(() => note.remove(), TOAST_MS);
}

// A GET, or with `fields` a POST. It throws the site's own reason for a refusal.
async function ask(address, fields) {
  const response = await fetch(address, {
    headers: { "Hubbub-Script": "1" },
    // A form answers with the way back, and we are there already.
    ...(fields && { method: "POST", body: new URLSearchParams(fields), redirect: "manual" }),
  }).catch(() => {
    throw new Error("The site can't be reached. Check your connection, and try again.");
  });
  if (response.ok || response.type == "opaqueredirect") return response;
  const problem = await response.json().catch(() => ({}));
  throw Object.assign(new Error(problem.detail ?? "That didn't work. Try again."), { status: response.status });
}

async function load(address, fields) {
  return parse(await (await ask(address, fields)).text());
}

function fail(error) {
  if (error.status == 401) location.href = "/login?next=" + encodeURIComponent(location.pathname + location.search);
  else toast(error.message);
}

// Runs `work` unless it is already running for this element.
async function busy(target, work) {
  if (target.ariaBusy) return;
  target.ariaBusy = true;
  try {
    await work();
  } catch (error) {
    fail(error);
  } finally {
    target.ariaBusy = null;
  }
}

// Takes over plain clicks on whatever matches, now or later.
function onClick(selector, handle) {
  document.addEventListener("click", (event) => {
    const target = event.target.closest?.(selector);
    if (!target || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    handle(target);
  });
}

// Takes over forms whose address, or whose button's, matches.
function onSubmit(pattern, handle) {
  document.addEventListener("submit", (event) => {
    const { target: form, submitter: button } = event;
    const address = button?.getAttribute("formaction") ?? form.getAttribute("action") ?? "";
    if (pattern.test(address) && handle(form, button, address) !== false) event.preventDefault();
  });
}

const UNITS = [["y", 31536000], ["mo", 2592000], ["d", 86400], ["h", 3600], ["m", 60]];

function showTimes(root = document) {
  for (const time of all("time", root)) {
    const moment = new Date(time.dateTime || time.textContent.replace(" ", "T") + "Z");
    if (isNaN(moment)) continue;
    const age = (Date.now() - moment) / 1000;
    const [unit, seconds] = UNITS.find(([, seconds]) => Math.abs(age) >= seconds) ?? [];
    const span = Math.floor(Math.abs(age) / seconds) + unit;
    if (!time.title) Object.assign(time, { dateTime: moment.toISOString(), title: moment.toLocaleString() });
    time.textContent = !unit ? "just now" : age > 0 ? `${span} ago` : `in ${span}`;
  }
}

// Readies markup that has just arrived.
function ready(root) {
  showTimes(root);
  for (const button of all("button:is([name=up], [name=down]):not([aria-pressed])", root)) button.ariaPressed = false;
  return root;
}

// A shared page cannot hold one reader's notice, so it is still in its cookie.
const waitingNotice = document.cookie.match(/hubbub_notice=([^;]+)/)?.[1];
if (waitingNotice) {
  document.cookie = "hubbub_notice=; Path=/; Max-Age=0";
  toast(new URLSearchParams("n=" + waitingNotice).get("n"));
}

ready(document);
setInterval(showTimes, 60000);
