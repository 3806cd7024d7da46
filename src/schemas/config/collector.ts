import { z } from "zod";

const names = z.array(z.string().min(1));
const optionalNames = names.default([]);

export const collectorSettings = {
  /** Attributes to read before those of the known conventions, and attributes to slice by. */
  attributes: z
    .strictObject({ session: optionalNames, user: optionalNames, release: optionalNames, cohorts: optionalNames })
    .prefault({}),
  /** Exceptions that steer an agent, such as a pause for approval. A span that ends in one has not failed. */
  controlFlowErrors: names.default([
    "GraphInterrupt",
    "NodeInterrupt",
    "GraphBubbleUp",
    "ParentCommand",
    "ApprovalRequired",
    "CallDeferred",
  ]),
};
