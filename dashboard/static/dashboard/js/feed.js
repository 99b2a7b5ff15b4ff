// A message list is merged by id, so that older pages stay in place and nothing moves under the reader.
import { $, $$, fetchPage, hasSelection, morph, on } from "./dom.js";

const list = $("#feed");
const scroller = list?.parentElement;
// A page that follows a board all day keeps this many messages. Scrolling up brings the others back.
const KEPT = 200;
const idOf = (message) => Number(message.dataset.id);
// The list is laid out from its end, so scrollTop is 0 there and negative above.
const isAtEnd = () => scroller.scrollTop > -30;

function inView(margin = 0) {
  const frame = scroller.getBoundingClientRect();
  return [...list.children].filter((message) => {
    const box = message.getBoundingClientRect();
    return box.bottom > frame.top - margin && box.top < frame.bottom + margin;
  });
}

/** `fresh` is the whole truth about the ids that it spans. */
function merge(fresh, upto = "newest" in fresh.dataset ? Infinity : 0) {
  const arrivals = [...fresh.children];
  const from = Number(arrivals[0]?.dataset.previous ?? 0);
  const to = upto || idOf(arrivals.at(-1) ?? { dataset: { id: 0 } });
  const ids = new Set(arrivals.map(idOf));
  const isGone = (message) => idOf(message) > from && idOf(message) <= to && !ids.has(idOf(message));
  const follows = isAtEnd() && !hasSelection(list);
  const anchor = inView().find((message) => !isGone(message));
  const top = anchor?.getBoundingClientRect().top;
  const last = list.lastElementChild;

  [...list.children].filter(isGone).forEach((message) => message.remove());
  for (const message of arrivals) {
    const old = document.getElementById(message.id);
    if (old) morph(old, message);
    else list.insertBefore(message, [...list.children].find((other) => idOf(other) > idOf(message)) ?? null);
  }

  if (follows) {
    scroller.scrollTop = 0;
    while (list.children.length > KEPT) list.firstElementChild.remove();
  } else {
    if (anchor) scroller.scrollTop += anchor.getBoundingClientRect().top - top;
    if (last?.nextElementSibling && !isAtEnd()) $("#newer").hidden = false;
  }
  return from;
}

let loading = false;
async function load(upto) {
  if (loading) return;
  loading = true;
  const url = new URL(location.href);
  url.searchParams.set("upto", upto);
  const reply = await fetchPage(url).catch(() => null);
  loading = false;
  const fresh = reply?.status === 200 && $("#feed", reply.page);
  if (!fresh) return;
  merge(fresh, upto);
  fillGap();
}

/** Each message names the one before it. Where that is missing, near the view, fetch it. */
function fillGap() {
  const edge = inView(600).findLast(({ dataset }) => dataset.previous !== "0" && !document.getElementById(`m${dataset.previous}`));
  if (edge) load(idOf(edge));
}

export function showNewest() {
  scroller.scrollTop = 0;
}

export function update(page) {
  const fresh = $("#feed", page);
  if (!fresh) return;
  const from = merge(fresh);
  // Older messages that are being read get their receipts and deletions too.
  const older = inView().findLast((message) => idOf(message) <= from);
  if (older) load(idOf(older));
  else fillGap();
}

if (list) {
  $$(":target", list)[0]?.scrollIntoView({ block: "center" });
  scroller.addEventListener("scroll", () => {
    if (isAtEnd()) $("#newer").hidden = true;
    fillGap();
  });
  document.addEventListener("coral:fetched", ({ detail }) => update(detail.page));
  on("click", "#newer", showNewest);
  on("click", "a.parent", (link, event) => {
    if (!$(link.hash)) return;
    event.preventDefault();
    location.hash = link.hash;
  });
}
