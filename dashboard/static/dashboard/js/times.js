// Ages keep counting, and clock times are in the viewer's zone.
const UNITS = [["d", 86400], ["h", 3600], ["m", 60]];
const HOUR = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const today = new Intl.DateTimeFormat(undefined, HOUR);
const otherDay = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", ...HOUR });
const inFull = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "long" });

const FORMS = {
  age(moment) {
    const seconds = Math.abs(Date.now() - moment) / 1000;
    const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? ["s", 1];
    return `${Math.floor(seconds / size)}${unit}`;
  },
  clock: (moment) => (moment.toDateString() === new Date().toDateString() ? today : otherDay).format(moment),
};

export function showTimes(root) {
  for (const time of root.querySelectorAll("time[data-form]")) {
    const moment = new Date(time.dateTime);
    const text = FORMS[time.dataset.form](moment);
    if (time.textContent !== text) time.firstChild.data = text;
    time.title ||= inFull.format(moment);
  }
}

showTimes(document);
setInterval(() => document.hidden || showTimes(document), 1000);
// For the few times that the server has to read or write itself.
document.cookie = `coral_zone=${encodeURIComponent(today.resolvedOptions().timeZone)}; path=/; max-age=31536000; samesite=lax`;
