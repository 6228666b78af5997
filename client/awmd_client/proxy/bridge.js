// Playwright MCP loads this for each tab, as an `--init-page`. It lends the tab to the proxy that started
// the server, so that the recorder and the executor work on the very page that the agent does.

const net = require("net");
const readline = require("readline");

const [port, token] = (process.env.AWMD_BRIDGE || "").split(" ");
const pages = new Set();
const objects = new Map();
const ids = new WeakMap();
const contexts = new WeakSet();
const responses = new Set();
// The proxy takes all of the server's contexts for one, whose id is 0.
const CONTEXT = {};
ids.set(CONTEXT, 0);
const MOST_BYTES = 4 * 1024 * 1024, MOST_RESPONSES = 500, MOST_CHARS = 2_000_000;
let socket, lastId = 0, lastState;

function idOf(object) {
  if (!ids.has(object)) ids.set(object, ++lastId);
  return ids.get(object);
}

// An object is kept until the proxy lets go of it.
function lend(object) {
  objects.set(idOf(object), object);
  return idOf(object);
}

const treeOf = (frame) => ({ id: lend(frame), url: frame.url(), children: frame.childFrames().map(treeOf) });

// What Python reads without waiting, such as a page's address, goes along whenever it has changed.
function send(message) {
  const state = [...pages].map((page) => ({ id: lend(page), frame: treeOf(page.mainFrame()) }));
  const [before, now] = [lastState, (lastState = JSON.stringify(state))];
  socket.write(JSON.stringify(before === now ? message : { ...message, pages: state }) + "\n");
}

// An event goes to whichever object it is of. Its subject is told as plain data.
function relay(source, on, event, describe = () => null) {
  source.on(event, (subject) => send({ event, on: idOf(on), subject: describe(subject) }));
}

function describeRequest(request) {
  let isTop = false, page = null;
  try {
    [isTop, page] = [!request.frame().parentFrame(), idOf(request.frame().page())];
  } catch {} // A service worker's has no frame, and nor has a pop-up's first.
  const body = request.postDataBuffer();
  return {
    id: idOf(request), url: request.url(), method: request.method(), type: request.resourceType(), isTop, page,
    contentType: request.headers()["content-type"] || "",
    // A larger one is cut, and then still too large to be read.
    body: body?.subarray(0, MOST_BYTES + 1).toString("base64"),
    from: request.redirectedFrom() && idOf(request.redirectedFrom()),
  };
}

// Only the latest documents and data can be asked for their bodies, so that images do not crowd them out.
function describeResponse(response) {
  if (["document", "xhr", "fetch"].includes(response.request().resourceType())) responses.add(lend(response));
  const [oldest] = responses;
  if (responses.size > MOST_RESPONSES && responses.delete(oldest)) objects.delete(oldest);
  const { "content-type": type = "", location } = response.headers();
  return { id: idOf(response), request: idOf(response.request()), status: response.status(), headers: { "content-type": type, location } };
}

function watch(context) {
  if (contexts.has(context)) return;
  contexts.add(context);
  relay(context, CONTEXT, "request", describeRequest);
  relay(context, CONTEXT, "response", describeResponse);
  relay(context, CONTEXT, "requestfinished", idOf);
  relay(context, CONTEXT, "requestfailed", idOf);
}

function adopt(page) {
  if (!page || pages.has(page)) return page && lend(page);
  pages.add(page);
  watch(page.context());
  const tell = (event, describe, source = page) => relay(source, page, event, describe);
  tell("popup", adopt);
  tell("download", (download) => download.suggestedFilename());
  tell("framenavigated");
  tell("framedetached", (frame) => objects.delete(idOf(frame)));
  tell("dialog", (dialog) => ({ id: lend(dialog), type: dialog.type(), message: dialog.message() }));
  tell("dialogclosed", (dialog) => objects.delete(idOf(dialog)));
  tell("filechooser", lend);
  tell("close", () => pages.delete(page) && objects.delete(idOf(page)));
  page.on("websocket", (connection) => tell("framesent", ({ payload }) => String(payload).slice(0, 20000), connection));
  return lend(page);
}

function lendSession(session) {
  for (const event of ["Fetch.requestPaused", "Target.receivedMessageFromTarget", "Network.requestWillBeSent"]) {
    relay(session, session, event, (told) => told);
  }
  return lend(session);
}

// Playwright takes a function by its source, and a string for an expression.
const asScript = (source) => (source.includes("=>") ? Object.assign(() => {}, { toString: () => source }) : source);

// Any other call is a method of Playwright's that gives nothing, or plain data.
const calls = {
  evaluate: (on, source, argument) => on.evaluate(asScript(source), argument),
  evaluateHandle: async (on, source, argument) => {
    const handle = await on.evaluateHandle(asScript(source), argument);
    return handle.asElement() ? lend(handle) : handle.dispose();
  },
  dispose: (handle) => objects.delete(idOf(handle)) && handle.dispose(),
  ownerFrame: async (handle) => lend(await handle.ownerFrame()),
  frameElement: async (frame) => lend(await frame.frameElement()),
  opener: async (page) => adopt(await page.opener()),
  newPage: async (page) => adopt(await page.context().newPage()),
  endedRequests: async (page) => {
    const ended = (await page.requests()).filter((request) => request.timing().responseEnd > 0);
    const responses = (await Promise.all(ended.map((request) => request.response()))).filter(Boolean);
    return responses.map((one) => ({ ...describeRequest(one.request()), timing: one.request().timing(), response: describeResponse(one) }));
  },
  cookies: (page) => page.context().cookies(),
  browserSession: async (page) => lendSession(await page.context().browser().newBrowserCDPSession()),
  pageSession: async (page) => lendSession(await page.context().newCDPSession(page)),
  detach: (session) => objects.delete(idOf(session)) && session.detach(),
  body: async (response) => (await response.body()).subarray(0, MOST_BYTES).toString("base64"),
  reload: async (page, ...given) => void (await page.reload(...given)),
  goto: async (page, ...given) => void (await page.goto(...given)),
  goBack: async (page, ...given) => void (await page.goBack(...given)),
  keyboard: (page, method, ...given) => page.keyboard[method](...given),
  mouse: (page, method, ...given) => page.mouse[method](...given),
  // A run has no room for all of a huge page, and the proxy would hold several copies of it.
  snapshotOf: async (frame, selector, options) => {
    const text = await frame.locator(selector).first().ariaSnapshot(options);
    return text.length > MOST_CHARS ? text.slice(0, text.lastIndexOf("\n", MOST_CHARS) + 1) : text;
  },
  // A snapshot takes the place of the last one, in which the agent's refs are looked up.
  // It renews all of a document's refs however little it shows, but enters only the frames that it shows.
  restoreRefs: async (page) => void (await page.ariaSnapshot({ mode: "ai", depth: page.frames().length > 1 ? undefined : 1 })),
  count: (page, selector) => page.locator(selector).count(),
  // The one element, and a locator that finds it without a ref.
  resolve: async (page, calls) => {
    const locator = calls.reduce((within, [method, ...given]) => within[method](...given), page);
    if ((await locator.count()) !== 1) return null;
    return [lend(await locator.elementHandle({ timeout: 2000 })), String(await locator.normalize())];
  },
};

async function answer({ id, on, call, given }) {
  try {
    const object = objects.get(on);
    if (!object) throw new Error("the page or frame has closed");
    send({ id, result: await (calls[call] ? calls[call](object, ...given) : object[call](...given)) });
  } catch (error) {
    send({ id, error: error.message });
  }
}

async function initPage({ page }) {
  // Before Playwright 1.59, refs could not be restored. The proxy then reads the tools' answers instead.
  if (!token || !page.ariaSnapshot) return;
  if (!socket) {
    socket = net.connect(Number(port), "127.0.0.1").setNoDelay().unref();
    socket.write(token + "\n");
    readline.createInterface({ input: socket }).on("line", (line) => answer(JSON.parse(line))).on("error", () => {});
  }
  send({ event: "page", on: adopt(page) });
}

// Some releases require this file, and others import it.
module.exports = Object.assign(initPage, { default: initPage });
