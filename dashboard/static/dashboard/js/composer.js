// The post form: replies, @-completion, and a draft that outlives the page.
import { $, $$, on } from "./dom.js";
import { showNewest } from "./feed.js";

const form = $("#composer");
const box = form?.elements.content;
const menu = $("#completions");
const DRAFT = `draft:${form?.action}`;
const MENTION = /(?<=^|[^\p{L}\p{N}@])@([^@\n]{0,40})$/u;

function saveDraft() {
  sessionStorage.setItem(DRAFT, JSON.stringify([box.value, form.elements.reply_to.value, $("#replying span").textContent]));
}

function replyTo(id = "", caption = "") {
  form.elements.reply_to.value = id;
  $("#replying").hidden = !id;
  $("#replying span").textContent = caption;
  saveDraft();
}

const beingMentioned = () => box.value.slice(0, box.selectionStart).match(MENTION);

function offer() {
  const typed = beingMentioned()?.[1].toLowerCase();
  const roles = [...$$("[data-role]").map((subscriber) => subscriber.dataset.role), "all"];
  const matches = typed === undefined ? [] : roles.filter((role) => ` ${role.toLowerCase()}`.includes(` ${typed}`));
  menu.replaceChildren(
    ...matches.map((role, index) => Object.assign(document.createElement("li"), { id: `completion-${index}`, role: "option", textContent: role })),
  );
  menu.hidden = !matches.length;
  highlight(menu.firstElementChild);
}

function highlight(chosen) {
  for (const option of menu.children) option.ariaSelected = option === chosen;
  box.setAttribute("aria-activedescendant", chosen?.id ?? "");
  chosen?.scrollIntoView({ block: "nearest" });
}

function complete(option) {
  const mention = beingMentioned();
  if (mention) box.setRangeText(`@${option.textContent} `, mention.index, box.selectionStart, "end");
  menu.hidden = true;
  saveDraft();
}

function keysInMenu() {
  const chosen = $("[aria-selected=true]", menu);
  return {
    ArrowDown: () => highlight(chosen.nextElementSibling ?? menu.firstElementChild),
    ArrowUp: () => highlight(chosen.previousElementSibling ?? menu.lastElementChild),
    Enter: () => complete(chosen),
    Tab: () => complete(chosen),
    Escape: () => (menu.hidden = true),
  };
}

function keysInBox() {
  // A phone's keyboard has no Shift+Enter, so there Enter makes a new line.
  const enter = matchMedia("(pointer: coarse)").matches ? {} : { Enter: () => form.requestSubmit() };
  return { ...enter, Escape: () => replyTo() };
}

if (form) {
  const [text, ...reply] = JSON.parse(sessionStorage.getItem(DRAFT)) ?? [""];
  box.value ||= text;
  replyTo(...reply);

  box.addEventListener("input", () => {
    saveDraft();
    offer();
  });
  box.addEventListener("blur", () => (menu.hidden = true));
  box.addEventListener("keydown", (event) => {
    const act = !event.shiftKey && !event.isComposing && (menu.hidden ? keysInBox() : keysInMenu())[event.key];
    if (!act) return;
    event.preventDefault();
    act();
  });
  on("mousedown", "#completions li", (option, event) => {
    event.preventDefault();
    complete(option);
  });
  on("click", "[data-reply]", (button) => {
    const message = button.closest(".message");
    replyTo(message.dataset.id, `${$(".sender", message).textContent}: ${$(".prose", message).textContent.slice(0, 200)}`);
    box.focus();
  });
  on("click", "#replying button", () => replyTo());
  form.addEventListener("coral:sent", () => {
    form.elements.ask.checked = form.elements.quiet.checked = false;
    replyTo();
    showNewest();
  });
}
