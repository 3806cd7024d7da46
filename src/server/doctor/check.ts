import { messageOf } from "../../schemas/errors.js";
import { MINUTE_MS, SECOND_MS } from "../../schemas/time.js";
import { count } from "../../text/figures.js";

/** A failure keeps the product from working. A warning names something that will hurt later. */
export interface Finding {
  status: "ok" | "warning" | "failed";
  /** What was found and, unless all is well, what to run or change. */
  text: string;
}

export interface Check extends Finding {
  name: string;
}

export const ok = (text: string): Finding => ({ status: "ok", text });
export const warning = (text: string): Finding => ({ status: "warning", text });
export const failed = (text: string): Finding => ({ status: "failed", text });

/** `help` follows the message of anything that is thrown. */
export async function check(name: string, look: () => Finding | Promise<Finding>, help = ""): Promise<Check> {
  try {
    return { name, ...(await look()) };
  } catch (error) {
    return {
      name,
      ...failed(
        `${messageOf(error)
          .trim()
          .replace(/[^.;]$/, "$&.")} ${help}`.trim(),
      ),
    };
  }
}

/** Quiet periods, leases and the order of releases all compare times from different machines. */
export async function compareClock(readMs: () => Promise<number>): Promise<Finding> {
  const beforeMs = Date.now();
  const theirsMs = await readMs();
  const apartMs = Math.max(0, beforeMs - theirsMs, theirsMs - Date.now());
  if (apartMs < 5 * SECOND_MS) return ok("It agrees with this machine's.");
  const text = `It is ${count(Math.round(apartMs / SECOND_MS))} s ${theirsMs > beforeMs ? "ahead of" : "behind"} this machine's. Run NTP on both.`;
  return apartMs < MINUTE_MS ? warning(text) : failed(text);
}

const GIB = 2 ** 30;

export function judgeSpace(freeBytes: number): Finding {
  const text = `${(freeBytes / GIB).toFixed(1)} GiB free.`;
  const help = "Merges and erasures need room to rewrite a day's data. Free some space, or shorten retention.content.";
  return freeBytes >= 2 * GIB ? ok(text) : (freeBytes >= GIB / 10 ? warning : failed)(`${text} ${help}`);
}
