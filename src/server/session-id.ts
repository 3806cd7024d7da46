import { findSession } from "../sessions/lookup.js";
import type { Context } from "./context.js";

/** People know a session by the id that their agent sent. One that holds personal data is stored as its pseudonym. */
export async function storedSessionId(context: Context, idOrKey: string): Promise<string> {
  const pseudonym = context.redactor.text(idOrKey);
  return pseudonym === idOrKey || (await findSession(context, idOrKey)) ? idOrKey : pseudonym;
}
