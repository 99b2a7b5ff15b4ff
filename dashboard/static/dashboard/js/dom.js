import { showTimes } from "./times.js";

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
export const announce = (name, detail, target = document) =>
  target.dispatchEvent(new CustomEvent(name, { detail, bubbles: true }));

/** Listen on elements that match, those that arrive later included. */
export function on(type, selector, listener) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) listener(element, event);
  });
}

export async function fetchPage(url) {
  const response = await fetch(url, { headers: { "Coral-Refresh": "1" }, signal: AbortSignal.timeout(15_000) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  showTimes(page);
  return { page, status: response.status };
}

function isInUse(node, next) {
  if (node instanceof Text) return hasSelection(node);
  if (!(node instanceof HTMLSelectElement)) return node.matches?.("input:not([type=hidden]), textarea");
  const holdsUnsentChoice = node.value !== next.value && !node.selectedOptions[0]?.defaultSelected;
  return holdsUnsentChoice || node === document.activeElement;
}

/** Change only what differs, and never what the operator has typed, selected or opened. */
export function morph(old, fresh) {
  Idiomorph.morph(old, fresh, {
    callbacks: {
      beforeNodeMorphed: (node, next) => !node.isEqualNode(next) && !isInUse(node, next),
      beforeAttributeUpdated: (name) => name !== "open" && name !== "aria-busy",
    },
  });
}

export function hasSelection(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(node);
}
