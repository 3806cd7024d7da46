import type { EdgeContext } from "../context.js";
import type { Feature } from "../feature.js";

export function metrics(context: EdgeContext): Feature {
  return {
    mount(app) {
      app.get("/metrics", async ({ req }) => {
        context.access.authorize("read", req.header("authorization"));
        // Loading it starts a timer that samples the event loop, which a server that nobody scrapes can do without.
        return (await import("../metrics/scrape.js")).scrape(context);
      });
    },
  };
}
