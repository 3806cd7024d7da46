import { createInterface } from "node:readline/promises";
import { InputError } from "../schemas/errors.js";

/** Says what is about to happen, and asks. With no terminal to ask on, it throws and names the flag --yes. */
export async function confirm(plan: string): Promise<boolean> {
  if (!process.stdin.isTTY) throw new InputError(`${plan} Add --yes to go ahead.`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${plan} Go ahead? [y/N] `).finally(() => terminal.close());
  return /^y(es)?$/i.test(answer.trim());
}
