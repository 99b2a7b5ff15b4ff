// The socket says that something changed. The page then fetches its own URL, and morphs each [data-live] part.
import { $, $$, announce, fetchPage, morph } from "./dom.js";

const PULSE = 10_000;
// After a refresh, a change that is not the page's own subject waits this long, so that a busy team costs little.
const CALM = 500;
const CALM_WHILE_HIDDEN = 2000;
const { urgent, sidebar, still } = document.body.dataset;

let socket, heardAt, timer;
let wanted = null; // null, "calm" or "urgent"
let running = false;
let endedAt = 0;
let took = 0;

export function refresh(isUrgent = true) {
  wanted = isUrgent ? "urgent" : (wanted ?? "calm");
  if (running) return;
  const pause = document.hidden ? CALM_WHILE_HIDDEN : wanted === "urgent" ? Math.min(took, 50) : Math.max(CALM, 3 * took);
  clearTimeout(timer);
  timer = setTimeout(run, endedAt + pause - performance.now());
}

async function run() {
  const began = performance.now();
  [running, wanted] = [true, null];
  try {
    const isWhole = !document.hidden && still === undefined;
    const { page, status } = await fetchPage(isWhole ? location.href : sidebar);
    // Logged out, or what the page shows has been deleted: the server has a page that says which.
    // A busy button may be what deleted it, and knows a better page to go to.
    if ((status === 401 || status === 404) && !$("[aria-busy]")) location.reload();
    if (status === 200) apply(page, isWhole);
    $("#connection").hidden = socket.readyState === WebSocket.OPEN && status === 200;
  } catch (error) {
    if (!(error instanceof TypeError || error instanceof DOMException)) throw error;
    $("#connection").hidden = false;
  } finally {
    [running, endedAt, took] = [false, performance.now(), performance.now() - began];
    if (wanted) refresh(false);
  }
}

function apply(page, isWhole) {
  announce("coral:fetched", { page, isWhole });
  for (const fresh of $$("[data-live]", page)) {
    const old = document.getElementById(fresh.id);
    if (old) morph(old, fresh);
  }
  announce("coral:refreshed");
}

function connect() {
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/live`);
  heardAt = Date.now();
  socket.onopen = () => {
    document.body.dataset.connected = "";
    refresh();
  };
  socket.onmessage = ({ data }) => {
    heardAt = Date.now();
    refresh(JSON.parse(data).includes(urgent));
  };
  socket.onclose = reconnect;
}

function reconnect() {
  socket.onopen = socket.onmessage = socket.onclose = null;
  socket.close();
  delete document.body.dataset.connected;
  setTimeout(() => {
    // Not at once, since leaving the page closes the socket too.
    $("#connection").hidden = false;
    connect();
    refresh(false);
  }, 1000);
}

// The answer to a ping brings a refresh, which makes up for a lost event. Silence means a dead link.
function pulse() {
  if (socket.readyState !== WebSocket.OPEN) return;
  const sentAt = Date.now();
  const pinged = socket;
  socket.send("ping");
  setTimeout(() => heardAt < sentAt && pinged.onclose?.(), PULSE / 2);
}

export function start() {
  connect();
  setInterval(pulse, PULSE);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  addEventListener("offline", () => socket.onclose?.());
}
