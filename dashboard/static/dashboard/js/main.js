import "./actions.js";
import "./composer.js";
import "./feed.js";
import "./launch.js";
import "./notify.js";
import "./remote.js";
import "./shell.js";
import "./terminal.js";
import { start } from "./live.js";

start();
