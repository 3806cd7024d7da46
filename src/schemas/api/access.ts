import { z } from "zod";
import { route } from "./route.js";

export const accessRoutes = {
  getAccess: route({
    method: "GET",
    path: "/api/access",
    summary: "Whether the caller may make changes, and the name that the history would give them",
    scope: "read",
    input: z.object({}),
    reply: z.object({ mayWrite: z.boolean(), actor: z.string(), signedIn: z.boolean() }),
  }),
};
