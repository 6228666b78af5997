// What a page says: its errors, its other messages, and its headings and paragraphs.

const MESSAGES = "[role=alert], [role=status], [aria-live], output, " +
  ["flash", "notice", "message", "alert", "toast", "snackbar", "notification", "error", "success", "warning", "feedback"]
    .map((word) => `[class*=${word} i], [id*=${word} i]`).join(", ");
const LONGEST_MESSAGE = 400;
// In milliseconds. A message that goes sooner than the first was not meant to be read.
const [READABLE, BETWEEN_LISTENS, LISTENS_FOR] = [1000, 100, 30000];
// Since the latest action: the messages that stood before it, and each new one with its times.
const hearing = { began: -Infinity, old: new Set(), heard: new Map(), timer: null };

const shownText = (element) => (isShown(element) && !element.querySelector(FIELDS) ? tidy(element.innerText) : "");

// By element, its kind and its text.
function messages() {
  const marked = [...document.querySelectorAll(MESSAGES)].filter((one) => !one.closest("a, button, label, nav, select, option"));
  const shown = marked.filter((one) => one.textContent.length <= 2 * LONGEST_MESSAGE && shownText(one));
  const outermost = shown.filter((one) => !shown.some((other) => other !== one && other.contains(one)));
  const isError = (one) => [one, ...shown.filter((inner) => one.contains(inner))].some((part) => {
    const marks = `${part.id} ${part.getAttribute("class")} ${part.dataset.type} ${part.dataset.status}`;
    return /error|danger|invalid|fail/i.test(marks) || (part.role === "alert" && !/success|info/i.test(marks));
  });
  return new Map(outermost.slice(0, 40).map((one) => [one, [isError(one) ? "error" : "message", shownText(one)]]));
}

function beginListening() {
  Object.assign(hearing, { began: performance.now(), old: new Set([...messages().values()].map(String)), heard: new Map() });
}

// A toast may come and go between two looks. The page's timers keep their order however busy the machine is.
function listenSoon() {
  if (performance.now() - hearing.began < LISTENS_FOR) hearing.timer ??= setTimeout(listen, BETWEEN_LISTENS);
}

function listen() {
  const [now, standing] = [performance.now(), new Map([...messages().values()].map((line) => [String(line), line]))];
  hearing.timer = null;
  for (const [key, one] of hearing.heard) one.until ??= standing.has(key) ? null : now;
  for (const [key, line] of standing) {
    if (!hearing.old.has(key) && !hearing.heard.has(key) && !TRAILING_OFF.test(line[1])) hearing.heard.set(key, { line, from: now });
  }
}

function saidLines() {
  const standing = messages();
  const present = new Set([...standing.values()].map(String));
  const gone = [...hearing.heard].filter(([key, { from, until }]) => !present.has(key) && (until ?? performance.now()) - from >= READABLE);
  const lines = [...document.querySelectorAll("h1, h2, p")]
    .filter((one) => !one.closest("table, form, nav, footer, li") && ![...standing.keys()].some((message) => message.contains(one)));
  return [...standing.values(), ...gone.slice(-10).map(([, one]) => one.line), ...lines.slice(0, 60).map((one) => ["line", shownText(one)])]
    .filter(([, text]) => text && text.length <= LONGEST_MESSAGE);
}
