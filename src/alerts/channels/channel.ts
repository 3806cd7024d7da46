import type { Page } from "../../schemas/api/alerts.js";
import type { PagingContext } from "../paging.js";

export interface Sending {
  context: PagingContext;
  /** Aborts when the server stops. The page is then sent again after the next start. */
  signal: AbortSignal;
}

/** Resolves once the channel has the page. It may be called twice with one page. */
export type Send<Settings> = (settings: Settings, page: Page, sending: Sending) => Promise<void>;
