import type { ClientOptions } from "openai";

/** The options that point OpenAI's client at any compatible endpoint, and at nothing from the environment. */
export function clientOptionsOf({ baseUrl, apiKey }: { baseUrl: string; apiKey?: string | undefined }): ClientOptions {
  const url = new URL(baseUrl);
  // The client appends its path to the whole address, so Azure's ?api-version= has to travel apart.
  const defaultQuery = Object.fromEntries(url.searchParams);
  const isAzure = "api-version" in defaultQuery || url.hostname.endsWith(".azure.com");
  return {
    // Azure's portal shows the address with the route on it.
    baseURL: url.origin + url.pathname.replace(/\/(?:chat\/completions|embeddings)\/?$/, ""),
    defaultQuery,
    defaultHeaders: isAzure && apiKey ? { "api-key": apiKey } : {},
    // The client demands a key, and would otherwise take OpenAI's from the environment to whatever endpoint this is.
    apiKey: apiKey || "none",
    organization: null,
    project: null,
    logLevel: "off",
  };
}
