// The bar of views, and the signs that a table has more to scroll to.
// It is the style sheet that shows the view which the address's # names.

const boardMenu = document.querySelector("nav select");

// Mark the current view in the bar, and offer only the views of its leaderboard.
function markView() {
  const target = document.getElementById(location.hash.slice(1));
  const view = target?.closest(".view") ?? document.querySelector(".view");
  if (boardMenu && view.dataset.board) boardMenu.value = view.dataset.board;
  for (const link of document.querySelectorAll("nav a")) {
    link.hidden = Boolean(boardMenu && link.dataset.board) && link.dataset.board !== boardMenu.value;
    link.ariaCurrent = link.hash === `#${view.id}` ? "page" : null;
  }
  // A link to an example leads into its fold.
  if (target?.matches("details:not([open])")) {
    for (let fold = target; fold; fold = fold.parentElement.closest("details")) fold.open = true;
    target.scrollIntoView();
  }
  if (history.state?.scrollY) scrollTo(0, history.state.scrollY);
}

// Say how much of a table is out of sight, and keep it from scrolling to lie under its pinned column.
function markEdges(scroller) {
  const pin = scroller.querySelector("th.pin");
  scroller.style.setProperty("--pinned", `${pin?.offsetWidth ?? 0}px`);

  const frame = scroller.getBoundingClientRect();
  const headings = [...scroller.querySelectorAll("th")].slice(pin ? pin.cellIndex + 1 : 0).map((th) => th.getBoundingClientRect());
  const pinEdge = pin ? pin.getBoundingClientRect().right : frame.left;
  const left = headings.filter((box) => box.left < pinEdge - 2).length;
  const right = headings.filter((box) => box.right > frame.right + 2).length;
  const columns = (count) => `${count} more column${count > 1 ? "s" : ""}`;
  const hasRowsBelow = scroller.scrollTop + scroller.clientHeight < scroller.scrollHeight - 2;
  const signs = [left && `← ${columns(left)}`, hasRowsBelow && "more rows ↓", right && `${columns(right)} →`];
  const sign = scroller.previousElementSibling;
  sign.textContent = signs.filter(Boolean).join("  ·  ");
  const isTooWide = scroller.scrollWidth > scroller.clientWidth;
  sign.style.textAlign = isTooWide ? "right" : "left";
  sign.hidden = !isTooWide && scroller.scrollHeight <= scroller.clientHeight;
}

// Scroll a heading that has the keyboard's focus out from under the pinned column.
function uncover({ target }) {
  const [scroller, cell] = [target.closest?.(".scroll"), target.closest?.("th:not(.pin)")];
  const pin = scroller?.querySelector("th.pin");
  if (cell && pin && cell.cellIndex > pin.cellIndex) {
    scroller.scrollLeft -= Math.max(0, pin.getBoundingClientRect().right - cell.getBoundingClientRect().left);
  }
}

if (boardMenu) boardMenu.onchange = () => (location.hash = boardMenu.value);
// After Back, the browser would scroll to the view's top, so each link first notes the reader's place.
addEventListener("click", ({ target }) => target.closest("a[href^='#']") && history.replaceState({ scrollY }, ""));
addEventListener("hashchange", markView);
markView();

const resized = new ResizeObserver((entries) => entries.forEach(({ target }) => markEdges(target)));
for (const scroller of document.querySelectorAll(".scroll")) {
  resized.observe(scroller);
  scroller.onscroll = () => markEdges(scroller);
}
addEventListener("focusin", uncover);
