// The frame around every screen: where you are, menus, the phone's drawer, and the keyboard.
import { $, $$, on } from "./dom.js";

/** A person may type a board's name in any case, and with a bare %. */
function comparable(path) {
  try {
    return decodeURI(path).toLowerCase();
  } catch {
    return path;
  }
}

/** In each set of links, mark the one that this page is under. */
function markCurrent(root) {
  for (const links of $$("#sidebar, .tabs, [data-tabs]", root)) {
    const path = (link) => comparable(link.getAttribute("href"));
    const page = comparable(location.pathname);
    const isHere = (link) => ("exact" in link.dataset ? page === path(link) : page.startsWith(path(link)));
    const here = $$("a:not(.brand, .tool, .new)", links).filter(isHere);
    here.sort((a, b) => path(b).length - path(a).length)[0]?.setAttribute("aria-current", "page");
  }
}
markCurrent(document);
document.addEventListener("coral:fetched", ({ detail }) => markCurrent(detail.page));

const places = $("#places");
places.scrollTop = sessionStorage.getItem("sidebar");
addEventListener("pagehide", () => sessionStorage.setItem("sidebar", places.scrollTop));

function showSidebar(isShown) {
  document.body.classList.toggle("sidebar-open", isShown);
  $("[data-toggle-sidebar]").ariaExpanded = isShown;
  if (isShown) $("#sidebar a").focus();
}

document.addEventListener("click", ({ target }) => {
  for (const menu of $$(".menu[open]")) if (!$("summary", menu).contains(target)) menu.open = false;
  if (!target.closest("#sidebar")) showSidebar(Boolean(target.closest("[data-toggle-sidebar]")));
});

document.addEventListener("focusin", ({ target }) => {
  for (const menu of $$(".menu[open]")) menu.open = menu.contains(target);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    showSidebar(false);
    for (const menu of $$(".menu[open]")) {
      menu.open = false;
      $("summary", menu).focus();
    }
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select, dialog")) return;
  const field = $({ "/": "input[type=search]", c: "#composer textarea" }[event.key] ?? ":not(*)");
  if (field) {
    event.preventDefault();
    field.focus();
  }
});

// An ordinary form is sent once, however often its button is pressed.
on("submit", "form[method=post]:not([data-action])", (form, event) => {
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});
addEventListener("pageshow", () => $$("form[aria-busy]").forEach((form) => (form.ariaBusy = null)));
($("[aria-invalid=true]") ?? $(".sheet .field :is(input, textarea)"))?.focus();

const theme = $("#theme");
if (theme) {
  theme.value = document.documentElement.dataset.theme;
  theme.addEventListener("change", () => localStorage.setItem("theme", (document.documentElement.dataset.theme = theme.value)));
}
