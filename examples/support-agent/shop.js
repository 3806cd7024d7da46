// A pretend shop. Everything about an order follows from its number, so a conversation always goes the same way.

const ITEMS = [
  ["rain jacket", 129],
  ["two-person tent", 289],
  ["headlamp", 34],
  ["down sleeping bag", 219],
  ["camp stove", 59],
  ["daypack", 78],
  ["merino base layer", 65],
  ["water filter", 42],
  ["fleece", 89],
  ["sleeping mat", 110],
  ["climbing helmet", 72],
];

const ARTICLES = {
  returns: "You can return unused gear within 30 days of delivery. Print a free label from your order page.",
  shipping: "Standard shipping takes 3 to 5 working days and is free over $75. Express takes 1 to 2 days for $14.",
  sizing: "Our clothing runs true to size. If you are between sizes or will wear layers beneath, go one size up.",
  warranty:
    "Our warranty covers faults in materials and workmanship for two years from delivery. That includes seams, zips, " +
    "buckles, poles, valves and waterproof coatings that peel. It does not cover normal wear, tears, burns, damage " +
    "from animals, fading in sunlight, or gear that was stored wet. Batteries are covered for six months. To make a " +
    "claim, send us your order number, a description of the fault and two photos, one of the whole item and one of " +
    "the damage. We answer within three working days. If we accept the claim we repair the item where we can, and " +
    "otherwise replace it with the same model or the nearest one in stock. We pay for postage in both directions, " +
    "and the repaired item keeps the rest of its original warranty.",
};

class ShopError extends Error {
  name = "ShopError";
}

function numberOf(orderId) {
  const [, digits] = /^A-(\d{4,5})$/.exec(orderId) ?? [];
  if (!digits) throw new ShopError(`No order ${orderId} was found`);
  return Number(digits);
}

export function lookUpOrder({ orderId }) {
  const [item, totalUsd] = ITEMS[numberOf(orderId) % ITEMS.length];
  return { orderId, item, totalUsd };
}

function trackParcel({ orderId }) {
  const number = numberOf(orderId);
  const carrier = ["UPS", "FedEx", "DHL"][number % 3];
  if (number % 25 === 0) throw new ShopError(`The carrier did not answer for ${orderId} within 5000 ms`);
  if (number % 10 === 3) return { carrier, state: "awaiting scan" };
  if (number % 20 === 4) return { carrier, state: "at customs" };
  return { carrier, state: "in transit", arrivesInDays: 2 + (number % 4) };
}

function issueRefund({ orderId, amountUsd }) {
  const number = numberOf(orderId);
  if ([6, 7].includes(number % 10)) throw new ShopError(`Order ${orderId} is past the 30-day return window`);
  if (number % 10 === 8) throw new ShopError(`Order ${orderId} was a final sale`);
  if (number % 50 === 9) throw new ShopError("The payment gateway timed out");
  return { refundId: `R-${number * 3}`, amountUsd };
}

function changeAddress({ orderId, address }) {
  if (numberOf(orderId) % 4 === 1) throw new ShopError(`Order ${orderId} is locked by the warehouse`);
  return { orderId, address };
}

function searchHelp({ topic }) {
  if (!Object.hasOwn(ARTICLES, topic)) throw new ShopError(`No help article on ${topic}`);
  return { article: ARTICLES[topic] };
}

const text = { type: "string" };
const TOOLS = [
  ["lookup_order", "The item and total of an order", { orderId: text }, lookUpOrder],
  ["track_parcel", "Where an order's parcel is", { orderId: text }, trackParcel],
  ["issue_refund", "Pay an order back", { orderId: text, amountUsd: { type: "number" } }, issueRefund],
  ["change_address", "Send an order elsewhere", { orderId: text, address: text }, changeAddress],
  ["search_help", "Read a help article", { topic: { enum: Object.keys(ARTICLES) } }, searchHelp],
];

export const TOOL_DEFINITIONS = TOOLS.map(([name, description, properties]) => ({
  type: "function",
  name,
  description,
  parameters: { type: "object", properties, required: Object.keys(properties) },
}));

export async function callShop(name, input) {
  const [, , , run] = TOOLS.find(([known]) => known === name) ?? [];
  if (!run) throw new ShopError(`There is no tool ${name}`);
  return run(input);
}
