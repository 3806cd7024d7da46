import { ApiError } from "../../../client/client.js";
import { toast } from "../../components/toast.js";
import { SERVER_URL, withQuery } from "../../state/address.js";
import { identity } from "../../state/identity.js";
import { count } from "../../text/numbers.js";
import type { Filters } from "./search.js";

const MOST_ROWS = 1000;

/** A plain link would do, but for the token, which must not enter an address. */
export async function downloadCsv(filters: Filters): Promise<void> {
  const { token } = identity.peek();
  const query = { ...filters, format: "csv", limit: String(MOST_ROWS), within: "1m" };
  const headers: HeadersInit = token ? { authorization: `Bearer ${token}` } : {};
  const response = await fetch(withQuery(`${SERVER_URL}/api/sessions`, query), { headers, redirect: "error" });
  if (!response.ok) throw new ApiError(`The download failed with status ${response.status}.`, response.status);
  const link = Object.assign(document.createElement("a"), {
    // Without a byte order mark, Excel garbles every letter beyond ASCII.
    href: URL.createObjectURL(new Blob(["\ufeff", await response.blob()], { type: "text/csv" })),
    download: "sessions.csv",
  });
  link.click();
  URL.revokeObjectURL(link.href);
  if (response.headers.get("x-next-cursor")) {
    toast(`The file has only the newest sessions, up to ${count(MOST_ROWS)}. The command signals sessions gives more.`);
  }
}
