import { createHmac } from "node:crypto";
import { pageText } from "../page-text.js";
import type { Send } from "./channel.js";
import { postJson } from "./http.js";

interface Endpoint {
  url: string;
  secret: string;
}

export function postSigned({ url, secret }: Endpoint, payload: object, signal?: AbortSignal): Promise<void> {
  const body = JSON.stringify(payload);
  const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
  return postJson({ url, body, headers: { "x-signals-signature": signature }, signal });
}

export const webhook: Send<Endpoint> = (endpoint, page, { signal }) =>
  postSigned(endpoint, { ...page, text: pageText(page) }, signal);
