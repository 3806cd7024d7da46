import { textMessage, textOf } from "./agent.js";

const CHARACTERS_PER_TOKEN = 4;
const POLLS = 4;
const HELP_TOPICS = {
  warranty: /warranty/i,
  returns: /return policy|returns work|send .* back/i,
  shipping: /shipping/i,
  sizing: /\bsiz(e|es|ing)\b/i,
};

const call = (name, input) => ({ name, arguments: input });

// Each script takes what the tools have answered in this turn, and gives the next tool call or the final text.

function refund({ orderId, results: [order, paid], release }) {
  if (!order) return call("lookup_order", { orderId });
  if (order.error) return `I can't find order ${orderId}. Could you check the number in your confirmation email?`;
  if (!paid) return call("issue_refund", { orderId, amountUsd: order.totalUsd });
  if (paid.error && !release.hides?.test(paid.error)) {
    return `I'm sorry, I couldn't refund the ${order.item}. ${paid.error}. Our billing team can take another look.`;
  }
  return `I've refunded $${order.totalUsd} for the ${order.item}. It should reach your card in 3 to 5 working days.`;
}

function track({ orderId, results, release }) {
  const parcel = results.at(-1);
  if (!parcel || (release.pollsOn.includes(parcel.state) && results.length < POLLS)) {
    return call("track_parcel", { orderId });
  }
  if (parcel.error) return `I couldn't get tracking for ${orderId} just now. Please check the number, or try later.`;
  if (!parcel.arrivesInDays) return `${parcel.carrier} lists your parcel as "${parcel.state}", with no date yet.`;
  return `Your parcel is on its way with ${parcel.carrier}, and should arrive in ${parcel.arrivesInDays} days.`;
}

function move({ orderId, request, results: [changed] }) {
  const [, address] = /\bto (\d[^.?]*)/.exec(request) ?? [];
  if (!address) return "Which address should it go to?";
  if (!changed) return call("change_address", { orderId, address });
  return changed.error ? "I wasn't able to change that address." : `Done. Order ${orderId} now goes to ${address}.`;
}

const ORDER_SCRIPTS = [
  [/refund|money back/i, refund],
  [/address/i, move],
  [/where|track|arrive/i, track],
];
const scriptFor = (request) => ORDER_SCRIPTS.find(([pattern]) => pattern.test(request))?.[1];

function nextStep(messages, release) {
  const said = messages.filter(({ role }) => role === "user").map(textOf);
  const last = said.at(-1) ?? "";
  const thisTurn = messages.slice(messages.findLastIndex(({ role }) => role === "user"));
  const results = thisTurn.filter(({ role }) => role === "tool").map(({ parts }) => parts[0].response);

  if (!/\w/.test(last)) return "";
  if (/\b(human|real person|manager)\b/i.test(last)) return "Of course. A colleague will write to you within the hour.";
  if (/^(thanks|thank you|great|perfect|ok)\b/i.test(last)) return "You're welcome. Enjoy the trail!";

  const topic = Object.keys(HELP_TOPICS).find((name) => HELP_TOPICS[name].test(last));
  const orderId = /\b[A-Z]-\d+/i.exec(last)?.[0].toUpperCase();
  // An order number on its own answers the question that the previous request raised.
  const request = orderId && !scriptFor(last) ? (said.at(-2) ?? "") : last;
  const script = scriptFor(request);
  if (script && orderId) return script({ orderId, request, results, release });
  if (script) return "I can help with that. What is your order number?";
  if (topic) return results[0] ? (results[0].article ?? "I couldn't find that.") : call("search_help", { topic });
  return "I can help with orders, refunds, deliveries and our policies. Which of those is it about?";
}

const tokensIn = (value) => Math.ceil(JSON.stringify(value).length / CHARACTERS_PER_TOKEN);

/** Stands in for a language model, with no key and no network. The same conversation always gets the same answer. */
export function scriptedModel(release) {
  return {
    provider: "scripted",
    name: "scripted",
    async complete({ prompt, messages, tools, maxTokens }) {
      const step = nextStep(messages, release);
      const usage = {
        inputTokens: tokensIn([prompt, tools, messages]),
        outputTokens: Math.min(maxTokens, tokensIn(step)),
      };
      if (typeof step !== "string") {
        const parts = [{ type: "tool_call", id: `call_${messages.length}`, ...step }];
        return { message: { role: "assistant", parts }, finishReason: "tool_call", ...usage };
      }
      const text = step.slice(0, maxTokens * CHARACTERS_PER_TOKEN);
      return { message: textMessage("assistant", text), finishReason: text === step ? "stop" : "length", ...usage };
    },
  };
}
