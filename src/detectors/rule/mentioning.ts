import { Session } from "../../schemas/session.js";
import { fold, passagesOf } from "../../sessions/passages.js";
import { charge } from "./meter.js";

const EMPTY = Session.parse({});

/** A field that only the steps of one list have. Asides read as messages do. */
const LIST_OF_FIELD = Object.entries({
  role: "messages",
  callId: "toolCalls",
  finishReason: "modelCalls",
  query: "retrievals",
  comment: "feedback",
});

/** The steps whose text holds the phrase, by the very rule of the search for sessions. */
export function mentioning(phrase: string, lists: unknown[]): unknown[] {
  const wanted = fold(phrase).trim();
  return lists.flat().filter((step) => {
    const [, list] = LIST_OF_FIELD.find(([field]) => field in Object(step)) ?? [];
    if (!list) throw new Error("mentioning needs lists of steps, such as [messages, toolCalls]");
    return passagesOf({ ...EMPTY, [list]: [step] }).some(({ text }) => fold(charge(text)).includes(wanted));
  });
}
