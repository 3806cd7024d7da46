import { discover } from "../../discovery/discover.js";
import { createEmbedder } from "../../discovery/embeddings.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";
import { windowOf } from "../window.js";

export function discovery(context: Context): Feature {
  const embedder = createEmbedder(context.config.discovery.embeddings);
  return {
    handlers: {
      discover: ({ limit, all, meaning, ...selection }) =>
        discover(context, {
          window: windowOf(selection, context.now()),
          limit,
          all,
          embedder: meaning ? embedder : undefined,
        }),
    },
  };
}
