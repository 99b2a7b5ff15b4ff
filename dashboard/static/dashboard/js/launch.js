// A preset adds a row to a team, or fills in the form for one agent.
import { $, on } from "./dom.js";

function addRole() {
  const total = $("[name=agents-TOTAL_FORMS]");
  $("#roles").insertAdjacentHTML("beforeend", $("#blank-role").innerHTML.replaceAll("__prefix__", total.value++));
  return $("#roles").lastElementChild;
}

on("click", "[data-preset]", (chip) => {
  const fields = $("#roles") ? addRole() : chip.form;
  const name = $("[name$=name]", fields);
  name.value = chip.dataset.preset;
  $("[name$=prompt]", fields).value = chip.dataset.prompt;
  name.scrollIntoView({ block: "nearest" });
  if (!name.value) name.focus();
});
