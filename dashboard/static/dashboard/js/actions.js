// Buttons with data-post and forms with data-action run without leaving the page.
import { $, $$, announce, on } from "./dom.js";
import { refresh } from "./live.js";

const UNREACHABLE = "Coral did not answer, so this may not have been done. Look before you try again.";

function fade(note) {
  note.addEventListener("click", () => note.remove());
  setTimeout(() => note.remove(), note.matches(".success") ? 4000 : 12_000);
}
$$(".toast").forEach(fade);

export function toast(text, level = "success") {
  const note = Object.assign(document.createElement("p"), { className: `toast ${level}`, textContent: text });
  $("#toasts").append(note);
  fade(note);
}

function confirmed(button) {
  const dialog = $("#confirm");
  const verb = button.ariaLabel ?? button.textContent.trim();
  $("#confirm-title").textContent = `${verb}?`;
  $("#confirm-text").textContent = button.dataset.confirm;
  $("[value=yes]", dialog).textContent = verb;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

/** Resolves to the server's reply if the action succeeded, otherwise to false. */
export async function send(source, url, body) {
  if (source.ariaBusy) return false;
  source.ariaBusy = "true";
  let isLeaving = false;
  try {
    const headers = { "X-CSRFToken": $("meta[name=csrf-token]").content };
    const response = await fetch(url, { method: "POST", headers, body });
    if (!response.headers.get("Content-Type").includes("json")) {
      toast("Coral refused that. Reload the page, and try again.", "error");
      return false;
    }
    const reply = await response.json();
    isLeaving = Boolean(reply.location);
    if (!response.ok) toast(reply.detail, "error");
    else if (isLeaving) location.assign(reply.location);
    else {
      if (reply.note) toast(reply.note);
      reply.warnings.forEach((warning) => toast(warning, "warning"));
      refresh();
    }
    return response.ok && reply;
  } catch {
    toast(UNREACHABLE, "error");
    return false;
  } finally {
    if (!isLeaving) source.ariaBusy = null;
  }
}

on("click", "button[data-post]", async (button) => {
  // Read now: while the question is open, a live update may give this button another meaning.
  const { post, removes } = button.dataset;
  const body = new URLSearchParams(button.name ? { [button.name]: button.value } : {});
  if (button.dataset.confirm && !(await confirmed(button))) return;
  if (await send(button, post, body)) document.getElementById(removes)?.remove();
});

on("submit", "form[data-action]", async (form, event) => {
  event.preventDefault();
  const fields = $$("textarea, input:not([type])", form).map((field) => [field, field.value]);
  if (await send(form, form.action, new URLSearchParams(new FormData(form, event.submitter)))) {
    // What was typed while it was on its way stays.
    for (const [field, sent] of fields) if (field.value.startsWith(sent)) field.value = field.value.slice(sent.length);
    announce("coral:sent", null, form);
  }
});

on("click", "[data-copy]", async (button) => {
  if (!navigator.clipboard) return toast("The browser allows copying only on localhost or HTTPS. Select the text instead.", "warning");
  await navigator.clipboard.writeText(button.dataset.copy);
  toast("Copied.");
});
