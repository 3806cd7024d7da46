/** How a command reaches the server. */
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Client } from "../client/client.js";

export const DEFAULT_URL = "http://127.0.0.1:4318";

export interface ServerFlags {
  url: string;
  json?: boolean;
}

function address(text: string): string {
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return text;
  throw new InvalidArgumentError("Give an address such as http://127.0.0.1:4318.");
}

/** Adds a command that talks to a server, with --url and --json. */
export function serverCommand(parent: Command, usage: string, description: string): Command {
  const url = new Option("--url <url>", "the server; its token is read from SIGNALS_TOKEN");
  return parent
    .command(usage)
    .description(description)
    .addOption(url.env("SIGNALS_URL").default(DEFAULT_URL).argParser(address))
    .option("--json", "print the API's reply");
}

/** SIGNALS_ACTOR, or else the git user, or else the login name. */
export async function currentUser(): Promise<string> {
  const { env } = process;
  if (env.SIGNALS_ACTOR) return env.SIGNALS_ACTOR;
  const { spawnSync } = await import("node:child_process");
  return (
    spawnSync("git", ["config", "user.name"], { encoding: "utf8" }).stdout?.trim() || env.USER || env.USERNAME || ""
  );
}

/** `through` names what acts on the user's behalf, for the history. */
export async function connect({ url }: ServerFlags, through?: string): Promise<Client> {
  const { createClient } = await import("../client/client.js");
  const actor = [await currentUser(), through].filter(Boolean).join(" through ");
  return createClient({ url, token: process.env.SIGNALS_TOKEN?.trim(), actor });
}

/** For a reply that waits on a judge. Node's `fetch` would give up after five minutes. */
export async function connectPatiently(flags: ServerFlags): Promise<Client> {
  const { Agent, setGlobalDispatcher } = await import("undici");
  setGlobalDispatcher(new Agent({ headersTimeout: 0 }));
  return connect(flags);
}
