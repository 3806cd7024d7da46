import { discover } from "../../discovery/discover.js";
import { createEmbedder } from "../../discovery/embeddings.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";
import { windowOf } from "../window.js";

export function discovery(context: Context): Feature {
  const embedder = createEmbedder(context.config.discovery.embeddings);
  return {
    handlers: {
      discover: ({ since, limit, all }) =>
        discover(context, { window: windowOf({ since }, context.now()), limit, all, embedder }),
    },
  };
}
