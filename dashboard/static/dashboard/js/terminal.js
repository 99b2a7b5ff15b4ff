// tmux announces nothing, so the pane is fetched in turn for as long as it is on show.
// Each key carries the digest of the screen that the operator saw, and the server rejects it on any other.
import { send, toast } from "./actions.js";
import { $, $$, fetchPage, hasSelection, on } from "./dom.js";

const terminal = $(".terminal");
const EVERY = 700;
// A click this soon after a dialog appeared was meant for the previous screen.
const NEW_DIALOG_DELAY_MS = 500;
const INTERRUPT_KEYS = ["Escape", "C-c"];
let shown, timer, enableTimer;
let fetching = false;
let drawnScreen = {};
let seenScreen = {};
let replyCount = 0;
let isFollowing = true;
let lastScrollTop = 0;

function scrollToBottom() {
  terminal.scrollTop = terminal.scrollHeight;
}

/** Only scrolling up stops following. A banner that shrinks the view does not. */
function handleScroll() {
  const isAtBottom = terminal.scrollHeight - terminal.scrollTop - terminal.clientHeight < 30;
  isFollowing = isAtBottom || (isFollowing && terminal.scrollTop >= lastScrollTop);
  lastScrollTop = terminal.scrollTop;
  updateSeenScreen();
}

function setButtonsDisabled(isDisabled) {
  for (const button of $$(".console button")) {
    if (!INTERRUPT_KEYS.includes(button.value)) button.ariaDisabled = isDisabled ? "true" : null;
  }
}

/** A dialog is at the bottom, so a screen counts as seen only while the view is scrolled there. */
function updateSeenScreen() {
  if (!isFollowing) return;
  if (drawnScreen.dialog && drawnScreen.dialog !== seenScreen.dialog) {
    setButtonsDisabled(true);
    clearTimeout(enableTimer);
    enableTimer = setTimeout(setButtonsDisabled, NEW_DIALOG_DELAY_MS, false);
  }
  seenScreen = drawnScreen;
}

function draw(pane) {
  if (!pane) return;
  const isChanged = pane.innerHTML !== shown;
  const isPaused = isChanged && hasSelection(terminal);
  $("#terminal-paused").hidden = !isPaused;
  if (isPaused) return;
  if (isChanged) {
    shown = pane.innerHTML;
    // The Content-Security-Policy refuses a style attribute, and allows this.
    const copy = document.importNode(pane, true);
    for (const span of $$("[data-style]", copy)) span.style.cssText = span.dataset.style;
    $("#pane").replaceChildren(...copy.childNodes);
    if (isFollowing) scrollToBottom();
  }
  drawnScreen = { ...pane.dataset };
  updateSeenScreen();
}

async function poll() {
  if (fetching) return;
  clearTimeout(timer);
  fetching = true;
  const initialReplyCount = replyCount;
  const reply = document.hidden ? null : await fetchPage(terminal.dataset.source).catch(() => null);
  fetching = false;
  // The capture may be older than a key that was sent meanwhile.
  if (replyCount !== initialReplyCount) return poll();
  draw(reply && $("#pane", reply.page));
  timer = setTimeout(poll, EVERY);
}

// One at a time, so that none is lost and Enter never overtakes an arrow. Those behind one that fails are dropped.
const unsent = [];
async function enqueue(button, fields, onSent) {
  if (button.ariaDisabled) return toast("Nothing was sent: a new dialog has just appeared. Check it first.", "warning");
  const request = { button, fields, onSent, digest: seenScreen.digest ?? "" };
  if (hasSelection(terminal)) getSelection().removeAllRanges();
  scrollToBottom();
  if (unsent.push(request) > 1) return;
  while (unsent.length) {
    const { button, fields, onSent, digest } = unsent[0];
    const reply = await send(button, $(".console form").action, new URLSearchParams({ ...fields, screen_digest: digest }));
    unsent.splice(0, reply ? 1 : Infinity);
    replyCount += 1;
    if (reply) onSent?.();
    // The key only edited the input box or moved a selection, so the keys that follow it still apply.
    if (reply?.screen_digest) {
      for (const holder of [seenScreen, ...unsent]) if (holder.digest === digest) holder.digest = reply.screen_digest;
    }
    poll();
  }
}

function submitText(form, event) {
  event.preventDefault();
  const button = event.submitter;
  const input = form.elements.text;
  const text = input.value;
  if (unsent.some(({ fields }) => fields.text)) return;
  // What was typed while it was on its way stays.
  enqueue(button, { text, key: button.value }, () => {
    if (input.value.startsWith(text)) input.value = input.value.slice(text.length);
  });
}

if (terminal) {
  poll();
  terminal.addEventListener("scroll", handleScroll);
  new ResizeObserver(() => isFollowing && scrollToBottom()).observe(terminal);
  on("click", ".keys button", (button) => enqueue(button, { key: button.value }));
  on("submit", ".console form", submitText);
}
