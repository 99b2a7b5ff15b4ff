// Another server sends us no events, so its board is fetched in turn.
import { $, fetchPage, morph } from "./dom.js";
import { update } from "./feed.js";

const seconds = document.body.dataset.poll;

async function poll() {
  const reply = document.hidden ? null : await fetchPage(location.href).catch(() => null);
  // Our last agent has left it: the server has a page that says so.
  if (reply?.status === 404) location.reload();
  if (reply?.status === 200) {
    morph($("#remote-problem"), $("#remote-problem", reply.page));
    if (!$("#remote-problem .banner")) {
      update(reply.page);
      morph($("#subscribers"), $("#subscribers", reply.page));
    }
  }
  setTimeout(poll, seconds * 1000);
}

if (seconds) setTimeout(poll, seconds * 1000);
