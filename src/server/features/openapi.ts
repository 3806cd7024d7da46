import { VERSION } from "../../runtime/package.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";
import { openApiDocument } from "../openapi/document.js";
import { prefixOf } from "../path-prefix.js";

export function openapi({ config, roles }: Context): Feature {
  let document: object | undefined;
  return {
    mount(app) {
      if (!roles.has("api")) return;
      // It needs no token, since it holds nothing about this server's data.
      app.get("/api/openapi.json", (request) => {
        document ??= { ...openApiDocument(VERSION), servers: [{ url: prefixOf(config) || "/" }] };
        return request.json(document);
      });
    },
  };
}
