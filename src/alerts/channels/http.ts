import { messageOf } from "../../schemas/errors.js";
import { SECOND_MS } from "../../schemas/time.js";
import { shorten } from "../page-text.js";

/** The channel will refuse this page however often it is sent. Any other error is tried again. */
export class RefusedError extends Error {
  override readonly name: string = "RefusedError";
}

/** The channel asked for a pause. */
export class ThrottledError extends Error {
  override readonly name: string = "ThrottledError";

  constructor(
    message: string,
    readonly waitMs: number,
  ) {
    super(message);
  }
}

const TIMEOUT_MS = 10 * SECOND_MS;

/** The start of the reply is enough for an explanation, and the rest may never end. */
async function excerptOf(response: Response): Promise<string> {
  for await (const chunk of response.body ?? []) return Buffer.from(chunk).toString().replace(/\s+/g, " ").trim();
  return "";
}

export interface Post {
  url: string;
  body: string;
  headers?: Record<string, string>;
  signal?: AbortSignal | undefined;
}

/** Posts JSON. An address can be a secret, so no error holds more of it than the host. */
export async function postJson({ url, body, headers, signal }: Post): Promise<void> {
  const { host, pathname } = new URL(url);
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body,
    // Followed, a redirect would turn the POST into a GET, whose success means nothing.
    redirect: "manual",
    signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
  }).catch((error: unknown) => {
    const cause = timeout.aborted ? "no answer in 10 s" : messageOf((error instanceof Error && error.cause) || error);
    throw new Error(`${host} was not reached: ${cause}`);
  });
  const excerpt = await excerptOf(response).catch(() => "");
  if (response.ok) return;
  const { status } = response;
  const said = pathname.length > 1 ? excerpt.replaceAll(pathname, "/…") : excerpt;
  const message = shorten(`${host} answered ${status} ${said}`.trim(), 300);
  if (status < 500 && status !== 408 && status !== 429) throw new RefusedError(message);
  const waitMs = Number(response.headers.get("retry-after")) * SECOND_MS;
  throw waitMs > 0 ? new ThrottledError(message, waitMs) : new Error(message);
}
