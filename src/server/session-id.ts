import { findSession } from "../signal-store/sessions.js";
import type { Context } from "./context.js";

/** People know a session by the id that their agent sent. One that holds personal data is stored as its pseudonym. */
export async function storedSessionId({ store, redactor }: Context, idOrKey: string): Promise<string> {
  const pseudonym = redactor.text(idOrKey);
  return pseudonym === idOrKey || (await findSession(store.db, idOrKey)) ? idOrKey : pseudonym;
}
