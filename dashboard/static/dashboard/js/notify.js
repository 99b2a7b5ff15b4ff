// The count in the tab's title, and a desktop notification for each new thing that needs the operator.
import { toast } from "./actions.js";
import { $, $$ } from "./dom.js";

const isWanted = () => localStorage.getItem("notify") === "on" && window.Notification?.permission === "granted";
const needs = () => $$("[data-need]");
const known = new Set(needs().map((need) => need.dataset.need));

document.addEventListener("coral:refreshed", () => {
  const count = needs().length;
  document.title = `${count ? `(${count}) ` : ""}${document.title.replace(/^\(\d+\) /, "")}`;
  for (const need of needs().filter(({ dataset }) => !known.has(dataset.need))) {
    known.add(need.dataset.need);
    if (!isWanted() || document.hasFocus()) continue;
    // The tag makes one notification of those from several tabs.
    new Notification(need.title, { body: need.textContent, tag: need.dataset.need }).onclick = () => {
      window.focus();
      location.assign("/");
    };
  }
});

const toggle = $("#notify");
if (toggle) {
  toggle.checked = isWanted();
  toggle.addEventListener("change", async () => {
    localStorage.setItem("notify", toggle.checked ? "on" : "off");
    if (toggle.checked && (await window.Notification?.requestPermission()) !== "granted") {
      toggle.checked = false;
      toast("The browser blocks notifications from this address. Allow them in its site settings.", "warning");
    }
  });
}
