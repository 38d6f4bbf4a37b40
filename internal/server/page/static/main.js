// Keeps the page up to date, and passes on what the user does.

/** @import { Content } from "./types.js" */
import { Failure, get, token } from "./api.js";
import { bar, pauseName } from "./bar.js";
import { chartWidth } from "./chart.js";
import { currentInquiry, inquire } from "./deeper.js";
import { closeDialog, confirmOrder } from "./dialog.js";
import { byId, h, patch } from "./dom.js";
import { keepingFocus } from "./focus.js";
import { moment } from "./format.js";
import { hostQuestion } from "./hostorders.js";
import { foundHosts } from "./hosts.js";
import { loopQuestion } from "./orders.js";
import { drawPanel } from "./panel.js";
import { closeLink, hostLink, linkWith, place, takeToken } from "./place.js";
import { clearReceipts } from "./receipts.js";
import { rove, settleStops } from "./roving.js";
import { view } from "./views.js";

// In milliseconds: the rest between two questions, the same in a tab that is out of sight, and the wait for an answer.
const [interval, hiddenInterval, patience] = [2000, 30_000, 15_000];

/** @type {Content | undefined} */
let content;
// The address that the content is for.
let answered = "";
let drawnView = "";
let asking = new AbortController();
let timer = 0;

function stop() {
  asking.abort();
  clearTimeout(timer);
}

/** Asks for the present place now, and then again and again. */
async function refresh() {
  stop();
  if (!token.get()) return askForToken();
  const { signal } = (asking = new AbortController());
  const [hash, width] = [location.hash, chartWidth()];
  let rest = document.hidden ? hiddenInterval : interval;
  try {
    content = await get("v1/page", { ...place(), width: String(width) }, AbortSignal.any([signal, AbortSignal.timeout(patience)]));
    answered = hash;
    sayProblem();
    draw();
    if (isReading() || (content?.now && width !== chartWidth())) rest = 0;
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof Failure)) throw error;
    if (error.status === 401) return askForToken("The loop does not know that token.");
    if (error.status === 403) return askForToken("That token may not read. Use token.read or token.operate.");
    const stale = content ? ` What is shown is from ${moment(content.time)} UTC.` : "";
    if (error.status === 400) sayProblem(`This address is wrong: ${error.message}. `, h("a", { href: "#" }, "Go to the start"));
    else sayProblem(`No connection: ${error.message}.${stale} Trying again.`);
  }
  timer = setTimeout(refresh, rest);
}

/** The server reads some more of a long log with each question. */
const isReading = () => (content?.decisions ?? content?.rulebook)?.reading;

function draw() {
  const present = content;
  if (!present || answered !== location.hash) return;
  keepingFocus(() => drawAll(present));
  const lacksCauses = !present.decision || present.decision.partial;
  if (place().decision && lacksCauses && !isReading() && !currentInquiry()) goDeeper();
}

/** @param {Content} content */
function drawAll(content) {
  byId("sign-in").hidden = true;
  byId("desk").hidden = false;
  document.title = `${content.paused ? `${pauseName(content)} · ` : ""}${content.awaiting.total ? `${content.awaiting.total} to approve · ` : ""}mapek`;
  patch(byId("bar"), bar(content));
  patch(byId("main"), ...view(content));
  const { view: name = "now" } = place();
  if (name !== drawnView) scrollTo(0, 0);
  drawnView = name;
  drawPanel(content);
  settleStops();
}

function goDeeper() {
  inquire().then(draw);
  draw();
}

/** With nothing, says that there is none. @param {...(string | Node)} words */
function sayProblem(...words) {
  patch(byId("problem"), words);
  document.body.classList.toggle("stale", words.length > 0);
}

/** @param {...string} problem */
function askForToken(...problem) {
  stop();
  token.forget();
  content = undefined;
  for (const id of ["bar", "main", "panel", "confirm-text"]) patch(byId(id));
  document.title = "mapek";
  closeDialog();
  clearReceipts();
  sayProblem(...problem);
  byId("desk").hidden = true;
  byId("sign-in").hidden = false;
  byId("token").focus();
}

function arrive() {
  const given = takeToken();
  if (given) token.set(given);
  refresh();
}

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  const field = /** @type {HTMLInputElement} */ (byId("token"));
  token.set(field.value);
  field.value = "";
  refresh();
};

/** @param {string} order @param {string} scope as the button has it @param {Content} content */
function orderHosts(order, scope, content) {
  // Until the answer for a new address has been drawn, the button is still that of the old one.
  if (answered !== location.hash) return;
  const hosts = scope === "open" ? content.host && [content.host.tile] : content.now && foundHosts(content.now.hosts);
  if (hosts) confirmOrder(hostQuestion(order, hosts, content), refresh);
}

document.onclick = (event) => {
  const target = /** @type {Element} */ (event.target).closest("button, [role=option]");
  if (!(target instanceof HTMLElement) || target.ariaDisabled || !content) return;
  const { order, plan, hosts, key = "" } = target.dataset;
  if (order && hosts) orderHosts(order, hosts, content);
  else if (order) confirmOrder(loopQuestion(order, plan, content), refresh);
  else if (target.role === "option") location.hash = hostLink(key);
  else if (target.id === "inquire") goDeeper();
  else if (target.id === "sign-out") askForToken();
};

// Typing replaces the entry in the history, so that one step back undoes a whole word.
byId("main").oninput = (event) => {
  const { name, value } = /** @type {HTMLInputElement} */ (event.target);
  location.replace(linkWith({ [name]: value }));
};

document.onkeydown = (event) => {
  if (event.key === "Escape" && !byId("panel").hidden && !document.querySelector("dialog[open]")) location.hash = closeLink();
  rove(event);
};

document.addEventListener("focusin", settleStops);
document.addEventListener("visibilitychange", () => document.hidden || !token.get() || refresh());
addEventListener("hashchange", arrive);
arrive();
