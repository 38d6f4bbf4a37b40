// What the dialog asks and says for the orders about a plan, or about the whole loop.

/** @import { Question } from "./dialog.js" */
/** @import { Content, Plan } from "./types.js" */
import { gist } from "./bar.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { note, steps } from "./parts.js";

/** @param {string} order @param {string | undefined} planID @param {Content} content @returns {Question} */
export function loopQuestion(order, planID, content) {
  const plan = [...content.awaiting.first, content.decision?.awaits].find((each) => each && each.id === planID);
  if (plan) return planQuestion(order, plan);
  if (order === "resume") return resume;
  return order === "wake_all" ? wakeAll(content) : pause(order);
}

/** @param {string} order @param {Plan} plan @returns {Question} */
function planQuestion(order, plan) {
  const approves = order === "approve";
  const verb = approves ? "Approve" : "Reject";
  const about = `${plan.name} of ${plan.subject}`;
  return {
    verb,
    title: `${verb} ${about}`,
    text: [note(gist(plan)), steps(plan.steps)],
    command: () => ({ order, plan: plan.id }),
    done: () => (approves ? `Approved ${about}. Each step is checked again when its turn comes.` : `Rejected ${about}.`),
  };
}

const pauses = [
  { order: "pause", title: "Pause everything", means: "No further step starts, not even a wake." },
  { order: "pause_shrinking", title: "Pause only shrinking", means: "No host is emptied or switched off, and plans to do so are dropped. The loop still wakes hosts and relieves overload." },
];

/** @param {string} offered the pause that is ticked at first @returns {Question} */
function pause(offered) {
  const options = pauses.map(({ order, title, means }) =>
    h("label.option", {}, h("input", { type: "radio", name: "order", value: order, checked: order === offered }), title, h("span.note", {}, means)));
  return {
    verb: "Pause",
    title: "Pause the loop",
    text: "Steps under way finish, and orders for single hosts still run.",
    fields: h("div.options", { role: "radiogroup", "aria-label": "What to pause" }, options),
    command: (fields) => ({ order: String(fields.get("order")) }),
    done: ({ order }) => (order === "pause" ? "Paused." : "Shrinking is paused."),
  };
}

/** @type {Question} */
const resume = {
  verb: "Resume",
  title: "Resume the loop",
  text: "This also resets the circuit breaker, and tries hosts that were set aside again.",
  command: () => ({ order: "resume" }),
  done: () => "Resumed.",
};

/** @param {Content} content @returns {Question} */
function wakeAll({ mode, asleep }) {
  const dry = mode === "observe";
  return {
    verb: "Wake all",
    title: "Wake all hosts",
    text: `The loop has put ${count(asleep, "host")} to sleep. It ${dry ? "would wake" : "wakes"} them in batches and restores full speed, but leaves drained hosts alone. ` +
      "Until it is resumed it switches no host off, but it still relieves overload.",
    command: () => ({ order: "wake_all" }),
    done: () => (dry ? "Shrinking is paused. The loop only observes, so it wakes nothing." : "Waking all, in batches. Shrinking is paused."),
  };
}
