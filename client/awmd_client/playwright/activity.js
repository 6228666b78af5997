// Whether the document is still at work, and what an action has set off in it.

const activity = { changedAt: performance.now(), changes: 0, actions: 0, submits: 0, marks: null, acted: null };
const WAITING = "[aria-busy=true], progress:not([value]), [role=progressbar]:not([aria-valuenow])";
const DRAWN = "a, button, input, select, textarea, img, svg, canvas, video, iframe, embed, object, [role], [onclick]";
const PAINT = /color|shadow|^outline|^background|^fill|^stroke/i;
// Such as "Saving…", in any language.
const TRAILING_OFF = /^\s*(?:\S+\s+){0,3}\S*\p{L}\s?(?:…|\.\.\.)\s*$/u;

new MutationObserver(() => {
  Object.assign(activity, { changedAt: performance.now(), changes: activity.changes + 1 });
  listenSoon();
}).observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
addEventListener("submit", () => activity.submits++, true);

// All that may say "wait": elements marked busy, spinners, and short texts that trail off.
function waitingMarks() {
  const spinning = document.getAnimations().filter((one) => one.effect?.getComputedTiming().endTime === Infinity);
  const marks = [...document.querySelectorAll(WAITING), ...spinning.map((one) => one.effect.target)]
    .filter((element) => element?.checkVisibility({ visibilityProperty: true, opacityProperty: true }))
    // A blinking caret is no spinner.
    .filter((element) => element.getBoundingClientRect().width > 4);
  const texts = document.createTreeWalker(document, NodeFilter.SHOW_TEXT);
  for (let text; (text = texts.nextNode()); ) {
    if (text.length > 80 || !TRAILING_OFF.test(text.data) || !isShown(text.parentElement)) continue;
    if (isPlaceholder(text.parentElement)) continue;
    // "Save as…" is a command, unless it is the control just used that has come to say it.
    const control = text.parentElement.closest("a, button, option, label, [role^=menuitem], [role=option], [role=button]");
    if (!control || control === activity.acted || control.matches(":disabled")) marks.push(text.data.trim());
  }
  return marks;
}

// A text such as "Choose…" that is drawn over a field.
function isPlaceholder(element) {
  const own = element.getBoundingClientRect();
  return [...(element.parentElement?.querySelectorAll("input") ?? [])].some((field) => {
    const box = field.getBoundingClientRect();
    return box.left < own.right && own.left < box.right && box.top < own.bottom && own.top < box.bottom &&
      own.height < 2 * box.height;
  });
}

// Marks that were there before the action are the page's furniture.
function isBusy() {
  if (activity.marks) return waitingMarks().some((mark) => !activity.marks.has(mark));
  return isStarting() || [...document.querySelectorAll("[aria-busy=true]")].some(isShown);
}

// An application whose scripts have yet to draw anything.
function isStarting() {
  if (!document.scripts.length || document.body?.innerText.trim()) return false;
  const isDrawn = (element) => element.shadowRoot || element.matches(DRAWN);
  return ![...document.querySelectorAll("body *")].some((element) => isDrawn(element) && isShown(element));
}

function beforeAction(element) {
  Object.assign(activity, { changedAt: performance.now(), submits: 0, marks: new Set(waitingMarks()), acted: element });
  activity.actions++;
  beginListening();
  const form = element?.form || element?.closest("form");
  if (form) forms.touched.add(form);
}

// Reports each answer to alert, confirm and prompt on the console, which outlives a navigation.
function overhearDialogs(prefix) {
  const native = { alert, confirm, prompt };
  activity.stopOverhearing?.();
  activity.stopOverhearing = () => delete activity.stopOverhearing && Object.assign(window, native);
  for (const [kind, ask] of Object.entries(native)) {
    if (!/\[native code\]/.test(ask)) continue;
    window[kind] = (...texts) => {
      const answer = ask.apply(window, texts);
      console.debug(prefix + JSON.stringify([kind, String(texts[0] ?? ""), answer ?? null]));
      return answer;
    };
  }
}

const loadedAt = () => Math.max(0, ...performance.getEntries().map((one) => one.domContentLoadedEventEnd ?? one.responseEnd ?? 0));

// A change of colour, as when a field takes the focus, moves nothing and hides nothing.
function isMoving({ playState, effect }) {
  const properties = () => effect.getKeyframes().flatMap(({ offset, computedOffset, easing, composite, ...rest }) => Object.keys(rest));
  return playState === "running" && effect?.getComputedTiming().endTime < 1000 && properties().some((one) => !PAINT.test(one));
}

// All times are in milliseconds. A page that never keeps still is not waited on for long.
async function comeToRest(isReady, { still, longest, hasty }) {
  const began = performance.now();
  // A document that is only now being watched is taken to have been still since its last response.
  const changedAt = () => (hasty && !activity.changes && !activity.actions ? loadedAt() : activity.changedAt);
  const isLoading = () => document.readyState === "loading" ||
    (document.readyState === "interactive" && performance.getEntriesByType("navigation")[0]?.domContentLoadedEventEnd === 0);
  const isChanging = () => performance.now() - changedAt() < still && performance.now() - began < 6 * still;
  const isAtWork = () => isLoading() || isChanging() || document.getAnimations().some(isMoving) || !isReady();
  while (isAtWork() && performance.now() - began < longest) await new Promise((resolve) => setTimeout(resolve, 10));
  return { busy: isBusy(), submitted: activity.submits > 0 };
}
