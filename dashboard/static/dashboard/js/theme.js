// Not a module, so that it runs before the first paint. The admin keeps its theme under the same key.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "auto";
