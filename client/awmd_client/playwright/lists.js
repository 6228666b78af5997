// Brings more of a list into the page: its next page, or the rows that are drawn only once it has scrolled.

const NEXT = /^\W*(next( page| \d+)?|(load|show) more)\W*$|^\s*[›»>→]\s*$/i;

// A link counts only if it stays on this page's address, since a GET may act. A button's writes are held.
function nextPage() {
  const isNext = (one) => one.rel === "next" || [one.ariaLabel, one.title, one.textContent].some((text) => NEXT.test(text || ""));
  const stays = (one) => !one.href || one.rel === "next" || one.pathname === location.pathname;
  const isInForm = (one) => one.form && one.type === "submit";
  return [...document.querySelectorAll("a[href], button, [role=button]")].find((one) => one.textContent.length < 60 &&
    isNext(one) && stays(one) && !isInForm(one) && isShown(one) && !isDisabled(one) && !one.closest(".disabled"));
}

// Whether scrolling has changed the page. Where a list's first screens change nothing, only its end may.
async function scrollFurther(fromTop) {
  const scrolls = (box) => box.scrollHeight > box.clientHeight + 20 && box.clientHeight > 40 &&
    (box === document.scrollingElement || /auto|scroll/.test(getComputedStyle(box).overflowY));
  const before = activity.changes;
  const hasChanged = async () => (await new Promise((resolve) => setTimeout(resolve, 40)), activity.changes !== before);
  for (const box of [...document.querySelectorAll("*")].filter(scrolls).reverse()) {
    const scrollTo = (top) => box.scrollTo({ top, behavior: "instant" });
    if (fromTop && box.scrollTop && (scrollTo(0), await hasChanged())) return true;
    for (let screens = 0; box.scrollTop + box.clientHeight < box.scrollHeight - 1 && screens < 5; screens++) {
      scrollTo(screens < 4 ? box.scrollTop + box.clientHeight * 0.8 : box.scrollHeight);
      if (await hasChanged()) return true;
    }
  }
  return false;
}
