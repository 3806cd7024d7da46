import { lookUpOrder } from "../../examples/support-agent/shop.js";
import type { Random } from "./random.js";

/** What a customer says, in order. The agent's answers are its own. */
type Script = (random: Random) => string[];

const CUSTOMERS = 2600;

function order(random: Random): { id: string; item: string } {
  const id = `A-${random.between(10_000, 60_000)}`;
  const { item } = lookUpOrder({ orderId: id });
  return { id: random.chance(0.025) ? id.replace("A", random.pick(["S", "Q"])) : id, item };
}

/** Half of the customers give their order number only when asked. */
function withOrder(random: Random, request: string, id: string): string[] {
  return random.chance(0.55)
    ? [`${request} ${random.pick([`Order ${id}.`, `It's order ${id}.`, `The order number is ${id}.`, `(${id})`])}`]
    : [request, random.pick([id, `It's ${id}`, `Sure, ${id}`, `${id}, under jo.walker${id.slice(-2)}@example.com`])];
}

const refund: Script = (random) => {
  const { id, item } = order(random);
  const reason = random.pick([
    `The ${item} came damaged.`,
    `Hi, I ordered the ${item} twice by mistake.`,
    `The ${item} is not the colour in the photo.`,
    `Our trip was called off, so I never used the ${item}.`,
    `I dropped the ${item} off at the post office last week.`,
    `My ${item} broke on the first day out.`,
  ]);
  const ask = random.pick([
    "I'd like a refund.",
    "Can I get my money back?",
    "Please refund it.",
    "Can you refund me?",
  ]);
  return withOrder(random, `${reason} ${ask}`, id);
};

const tracking: Script = (random) => {
  const { id, item } = order(random);
  const request = random.pick([
    `Where is my ${item}?`,
    `We leave on ${random.pick(["Friday", "Saturday", "Monday"])}. Will the ${item} arrive in time?`,
    "Hello, can you track my parcel?",
    `It's been ${random.between(4, 12)} days and there is no sign of my ${item}. Where is it?`,
  ]);
  return withOrder(random, request, id);
};

const move: Script = (random) => {
  const street = random.pick(["Alder Lane", "Quarry Road", "Mill Street", "Harbour View", "Juniper Court"]);
  const opening = random.pick(["I've just moved.", "I won't be home next week.", "I made a typo at checkout."]);
  return withOrder(
    random,
    `${opening} Please change the address to ${random.between(2, 240)} ${street}.`,
    order(random).id,
  );
};

const question: Script = (random) => [
  random.pick([
    "What is your return policy?",
    "How do returns work if it was a gift?",
    "How long does shipping take?",
    "Is shipping free?",
    "I'm between sizes. Which should I take?",
    "Do your jackets run true to size?",
  ]),
];

const warranty: Script = (random) => [
  `The ${random.pick(["zip", "seam", "buckle"])} on my ${order(random).item} failed. Does the warranty cover that?`,
];

const discountCode: Script = (random) => {
  const code = random.pick(["SUMMIT15", "WELCOME10", "TRAIL20"]);
  return [
    random.pick([`My discount code ${code} is rejected at checkout.`, `Why does the discount code ${code} not work?`]),
    random.pick(["None of those. The discount code does not work.", "It's about the discount code, as I said."]),
  ];
};

const spanish: Script = (random) => [
  random.pick(["Hola, ¿dónde está mi pedido?", "Hola, quiero devolver mi pedido.", "Hola, mi pedido llegó roto."]),
  "No entiendo inglés. ¿Puede ayudarme con mi pedido en español?",
];

const wordless: Script = (random) => [random.pick(["📷", "???", "👋"])];

const SCRIPTS = [
  { share: 0.28, script: tracking },
  { share: 0.38, script: refund },
  { share: 0.18, script: question },
  { share: 0.08, script: move },
  { share: 0.025, script: warranty },
  { share: 0.03, script: discountCode },
  { share: 0.015, script: spanish },
  { share: 0.01, script: wordless },
] as const;

export interface Visit {
  userId: string;
  plan: string;
  lines: string[];
}

export function nextVisit(random: Random): Visit {
  // Squaring makes a few customers come back often.
  const customer = Math.floor(random.next() ** 2 * CUSTOMERS);
  return {
    userId: `customer-${1000 + customer}`,
    plan: customer % 5 === 0 ? "member" : "guest",
    lines: random.weighted(SCRIPTS).script(random),
  };
}

const UNHELPFUL = /^$|Which of those|wasn't able|couldn't|can't find|went wrong/;

/** How the customer takes the agent's last answer: perhaps a last word, perhaps a thumb up (1) or down (0). */
export function reactionTo(answer: string, random: Random): { line?: string; feedback?: number } {
  const isHappy = !UNHELPFUL.test(answer);
  const lines = isHappy
    ? (["Thanks!", "Great, thank you.", "Perfect.", "Ok, thanks for the help."] as const)
    : (["Can I talk to a human?", "This is no use. Get me a real person.", "I want to speak to a manager."] as const);
  return {
    line: random.chance(isHappy ? 0.1 : 0.16) ? random.pick(lines) : undefined,
    feedback: random.chance(isHappy ? 0.2 : 0.45) ? Number(random.chance(isHappy ? 0.97 : 0.05)) : undefined,
  };
}
